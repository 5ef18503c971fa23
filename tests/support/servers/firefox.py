"""Real Firefox, driven by Selenium, since Playwright drives only its own build of it."""

import os
import shutil
import socket
from contextlib import contextmanager
from unittest.mock import patch

from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains, Firefox, FirefoxOptions, FirefoxService
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.tiers import lacking

QUIET = {
    "app.normandy.enabled": False,
    "app.shield.optoutstudies.enabled": False,
    "app.update.auto": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.region.update.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.search.update": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disablePrefetch": True,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
}
ENVIRONMENT = {"SE_AVOID_STATS": "true", "SE_OFFLINE": "true", "MOZ_CRASHREPORTER_DISABLE": "1"}


class Window:
    """Each method waits for what it needs."""

    def __init__(self, driver):
        self.driver = driver

    def until(self, is_met, what):
        wait = WebDriverWait(self.driver, 30, 0.05, ignored_exceptions=[StaleElementReferenceException])
        return wait.until(lambda _: is_met(), f"Waited in vain for {what}")

    def find(self, selector, text=""):
        """The first element of the selector that shows the text."""

        def first():
            elements = self.driver.find_elements(By.CSS_SELECTOR, selector)
            return next((element for element in elements if text in element.text), None)

        return self.until(first, f"{selector} with {text!r}")

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()


@contextmanager
def headless_firefox():
    options = FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox") or lacking("Firefox")
    options.add_argument("-headless")
    driver_program = shutil.which("geckodriver") or lacking("geckodriver")
    with socket.socket() as dead_end, patch.dict(os.environ, ENVIRONMENT):
        dead_end.bind(("127.0.0.1", 0))
        for name, value in (QUIET | _proxy_at(dead_end.getsockname()[1])).items():
            options.set_preference(name, value)
        with Firefox(options, FirefoxService(driver_program)) as driver:
            driver.set_window_size(1440, 940)
            yield Window(driver)


def _proxy_at(port):
    """Some requests have no switch, so all but those to loopback go to a port of ours that takes none."""
    settings = {"type": 1, "failover_direct": False, "allow_bypass": False}
    for scheme in ("http", "ssl"):
        settings |= {scheme: "127.0.0.1", f"{scheme}_port": port}
    return {f"network.proxy.{name}": value for name, value in settings.items()}
