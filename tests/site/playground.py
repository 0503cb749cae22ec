"""The playground's page, worked as a visitor would."""

from contextlib import contextmanager
from urllib.parse import quote

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from tests.site.browsers import wait_for


class Playground:
    def __init__(self, driver, server):
        self.driver = driver
        self.server = server

    def __getitem__(self, name):
        return self.driver.find_element("id", name)

    def wait(self):
        wait_for(self.driver, "document.getElementById('result').ariaBusy === 'false'")
        return self

    def load(self, fragment=""):
        self.driver.get("about:blank")
        self.driver.get(self.server.url + fragment)
        return self.wait()

    def follow(self, fragment):
        """Follows a link within the page, which keeps Python running."""
        self.driver.execute_async_script(
            """const [fragment, done] = arguments;
            history.replaceState(null, "", "#");
            addEventListener("hashchange", () => done(), { once: true });
            location.hash = fragment;""",
            fragment,
        )
        return self

    def run(self, language, source, settings="", button="run"):
        self.follow(f"#{language}={quote(source)}{settings}&predict")
        return self.press(button)

    def press(self, name):
        self[name].click()
        return self.wait()

    def choose(self, name, text):
        Select(self[name]).select_by_visible_text(text)
        return self.wait()

    def keys(self, *keys, holding=None):
        actions = ActionChains(self.driver)
        if holding:
            actions.key_down(holding).send_keys(*keys).key_up(holding)
        else:
            actions.send_keys(*keys)
        actions.perform()

    def type(self, text):
        self.driver.find_element("class name", "cm-content").click()
        self.keys("a", holding=Keys.CONTROL)
        self.keys(text)

    def _lines(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.driver.execute_script(script, selector)

    @property
    def source(self):
        return "\n".join(self._lines(".cm-line"))

    @property
    def failed_lines(self):
        return self._lines(".failed-line")

    @property
    def output(self):
        return self["output"].get_property("textContent").splitlines()

    @property
    def error(self):
        return self["error"].text

    @contextmanager
    def player(self):
        self.driver.switch_to.frame(self["player"])
        try:
            wait_for(self.driver, "performance.getEntriesByName('drawn').length")
            yield self
        finally:
            self.driver.switch_to.parent_frame()
