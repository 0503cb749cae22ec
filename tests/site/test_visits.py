"""Links, reloads, the first download, and a visit with no network."""

import gzip
import re

import pytest
from selenium.webdriver import Keys

from tests.site.browsers import wait_for
from tests.site.serving import SITE


def test_a_link_written_by_hand_runs(page):
    page.follow("#js=let i = 1; i++; console.log(i && 7 % 4, '%C3%A9', typeof window)&host=browser")
    assert page.wait().output == ["3 é object"]


@pytest.mark.parametrize("language", ["py", "asyncio"])
def test_python_from_a_link_waits_for_a_click(page, language):
    page.follow(f"#{language}=print('ran')").wait()
    assert (page.source, page.output) == ("print('ran')", [])
    assert page.press("run").output == ["ran"]


@pytest.mark.parametrize(
    ("fragment", "words"), [("#js=1&host=deno", '"deno"'), ("#constructor=1", "#js=")]
)
def test_a_wrong_link_says_why(page, fragment, words):
    assert words in page.follow(fragment).wait().error


def test_share_gives_a_link_and_a_frame_for_the_same_program(page):
    source = "console.log('a&host=b %41 + (é😀)', typeof window);\n// #"
    page.run("js", source, "&host=browser").press("share")
    link, frame = (page[name].get_property("value") for name in ("link", "frame"))
    page.keys(Keys.ESCAPE)
    page.run("js", "0").follow(link.removeprefix(page.server.url)).wait()
    assert (page.source, page.output) == (source, ["a&host=b %41 + (é😀) object"])

    page.driver.get(f"{page.server.url}licences.txt")
    page.driver.execute_script("document.body.innerHTML = arguments[0]", frame)
    page.driver.switch_to.frame(0)
    wait_for(page.driver, "document.getElementById('output')?.textContent")
    assert page.source == source
    assert not page["share"].is_displayed()
    page.driver.switch_to.default_content()


def test_one_visit_keeps_the_text_and_works_offline(first_visit):
    page = first_visit
    page.server.types[".wasm"] = "application/octet-stream"
    assert page.load("#js=console.log('linked')").output == ["linked"]
    page.type("console.log('mine')")
    wait_for(page.driver, "navigator.serviceWorker.controller")
    # The server has sent all that a first visit takes.
    sizes = [
        len(gzip.compress((SITE / (name or "index.html")).read_bytes(), 6))
        for name in page.server.sent
        if name != "index.html"
    ]
    assert 5e6 < sum(sizes) <= 10e6

    assert not page.driver.current_url.partition("#")[2]
    page.server.is_down = True
    assert page.load().output == ["mine"]
    page.follow("#js=console.log('another link')").wait()
    page.driver.find_element("class name", "cm-content").click()
    page.keys("z", holding=Keys.CONTROL)
    assert page.source == "console.log('mine')"


def test_a_failed_download_is_named_and_tried_again(first_visit):
    first_visit.server.missing.add("packages.zip")
    assert "packages.zip" in first_visit.load().error
    first_visit.server.missing.clear()
    assert first_visit.press("run").output[0] == "script starts"


def test_the_page_names_no_other_host():
    for name in ("index.html", "page.css", "page.js", "worker.js", "offline.js"):
        urls = re.findall(r"https?://[\w.-]+", (SITE / name).read_text("utf-8"))
        assert set(urls) <= {"http://www.w3.org"}, name  # the namespace of SVG
