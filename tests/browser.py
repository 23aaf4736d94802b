"""Headless Chromium for the tests of pages. It can reach loopback and files, and nothing else.

    def test_page(browser):                     # the fixture, from tests/interop/conftest.py
        browser.open(path.as_uri()).press("Play")
        browser.wait_for_text("#clock", "1.0 s")

Whatever a page logs as an error fails the test, as a refusal by its Content-Security-Policy does.
With MQLAB_SCREENSHOTS=DIR, `photograph` leaves its pictures there.
"""
import base64
import os
import re
from pathlib import Path

from selenium import webdriver
from selenium.common import exceptions
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from tests.support import reserve_port, wait_until

LAPTOP, PHONE = (1366, 768), (390, 844)
SWITCHES = [
    "--headless=new", "--disable-gpu", "--disable-dev-shm-usage", "--hide-scrollbars", "--lang=en-US",
    "--no-sandbox",  # it cannot start as root or in a container, and the pages are our own
    "--remote-debugging-pipe", "--no-first-run", "--no-proxy-server", "--disable-extensions",
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"]
# A live page may replace or move an element between finding it and using it.
UNSETTLED = (exceptions.StaleElementReferenceException, exceptions.ElementNotInteractableException,
             exceptions.ElementClickInterceptedException)
VISIBLE = "[...document.querySelectorAll(arguments[0])].filter(each => each.checkVisibility())"
CONTROLS = ":is(a, button, summary):not(:disabled)"


class Browser:
    """Selectors are CSS, and match only what is displayed. Actions wait for their element."""

    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = "/usr/bin/chromium"
        options.ignore_local_proxy_environment_variables()
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        for switch in SWITCHES:
            options.add_argument(switch)
        with reserve_port() as held:
            service = Service("/usr/bin/chromedriver", port=held.getsockname()[1])
            self.driver = webdriver.Chrome(service=service, options=options)
        self.tolerated = []
        self.resize(LAPTOP).prefer("light")

    def open(self, url):
        self.driver.get(url)
        return self

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def devtools(self, command, **parameters):
        return self.driver.execute_cdp_cmd(command, parameters)

    def resize(self, size):
        self.devtools("Emulation.setDeviceMetricsOverride", width=size[0], height=size[1],
                      deviceScaleFactor=1, mobile=False)
        return self

    def prefer(self, scheme):
        """Sets the colour scheme: light or dark."""
        self.devtools("Emulation.setEmulatedMedia",
                      features=[{"name": "prefers-color-scheme", "value": scheme}])
        return self

    def all(self, selector):
        return self.run(f"return {VISIBLE}", selector)

    def texts(self, selector):
        return self.run(f"return {VISIBLE}.map(each => each.textContent)", selector)

    def wait(self, condition):
        """The first true value of `condition()`. A failure tells what the page showed instead."""
        def settled():
            try:
                return condition()
            except UNSETTLED:
                return None
        try:
            return wait_until(settled)
        except AssertionError as error:
            shown = self.driver.find_element(By.TAG_NAME, "body").text[:3000]
            raise AssertionError(f"{error}; the page shows:\n{shown}\n{self.errors()}") from error

    def find(self, selector):
        return self.wait(lambda: self.all(selector))[0]

    def wait_for_text(self, selector, text):
        self.wait(lambda: any(text in each for each in self.texts(selector)))
        return self

    def click(self, selector):
        self.wait(lambda: any(each.click() is None for each in self.all(selector)))
        return self

    def press(self, name, within="body"):
        """Clicks the first link or button with this text or aria-label."""
        script = (f"return {VISIBLE}.filter(each => "
                  "[each.textContent.trim(), each.ariaLabel].includes(arguments[1]))")
        self.wait(lambda: any(each.click() is None
                              for each in self.run(script, f":is({within}) {CONTROLS}", name)))
        return self

    def fill(self, selector, text):
        field = self.find(selector)
        field.clear()
        field.send_keys(text)
        return self

    def keys(self, *keys):
        """Types into whatever has the focus."""
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()
        return self

    def photograph(self, name):
        """Checks that the page fits a laptop and a phone, and takes the pictures if asked to."""
        for device, size in {"phone": PHONE, "laptop": LAPTOP}.items():
            self.resize(size)
            self.wait(lambda: self.run("return document.documentElement.scrollWidth") <= size[0])
            if folder := os.environ.get("MQLAB_SCREENSHOTS"):
                Path(folder).mkdir(parents=True, exist_ok=True)
                Path(folder, f"{name}-{device}.png").write_bytes(self.picture(size))
        return self

    def picture(self, size):
        height = self.run("return document.documentElement.scrollHeight")
        self.resize((size[0], min(height, 4000)))
        data = self.devtools("Page.captureScreenshot")["data"]
        self.resize(size)
        return base64.b64decode(data)

    def tolerate(self, pattern):
        """For the rest of the test, errors that match are expected: a refused request, say."""
        self.tolerated.append(pattern)
        return self

    def errors(self):
        """Those logged since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if not any(re.search(pattern, entry["message"]) for pattern in self.tolerated)]

    def reset(self):
        """Leaves the page, and returns its errors."""
        errors = self.open("about:blank").errors()
        self.tolerated = []
        self.resize(LAPTOP).prefer("light")
        return errors
