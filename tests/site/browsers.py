"""Chromium and Firefox, with a proxy on loopback so that they can reach no other host."""

import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

BROWSERS = ("chromium", "firefox")
PATIENCE_SECONDS = 120


def _program(*names):
    path = f"{os.environ['PATH']}{os.pathsep}{Path.home() / '.cache/loopglass/geckodriver/bin'}"
    if found := next(filter(None, (shutil.which(name, path=path) for name in names)), None):
        return found
    raise FileNotFoundError(f"the site's tests need {names[0]}, which .ci/run installs")


def _chromium(proxy_port):
    options = webdriver.ChromeOptions()
    options.binary_location = _program("chromium")
    options.arguments.extend(["--headless", f"--proxy-server=127.0.0.1:{proxy_port}"])
    options.arguments.extend(["--disable-component-update", "--disable-dev-shm-usage"])
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))


def _firefox(proxy_port):
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr", "firefox")
    options.add_argument("--headless")
    settings = {"type": 1, "failover_direct": False, "allow_bypass": False}
    for scheme in ("http", "ssl"):
        settings |= {scheme: "127.0.0.1", f"{scheme}_port": proxy_port}
    for name, value in settings.items():
        options.set_preference(f"network.proxy.{name}", value)
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


def launch(name, proxy):
    driver = {"chromium": _chromium, "firefox": _firefox}[name](proxy.server_port)
    driver.set_window_size(1366, 900)
    driver.set_script_timeout(PATIENCE_SECONDS)
    return driver


def wait_for(driver, expression):
    """The JavaScript expression's first value that is true."""
    waiting = WebDriverWait(driver, PATIENCE_SECONDS, poll_frequency=0.05)
    return waiting.until(lambda _: driver.execute_script(f"return {expression}"), expression)
