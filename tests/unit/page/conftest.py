import os
import shutil

import pytest

from tests.unit.page import invented


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    return invented.full_study(tmp_path_factory.mktemp("page"))


@pytest.fixture(scope="session")
def plain_study(tmp_path_factory):
    return invented.plain_study(tmp_path_factory.mktemp("page"))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    webdriver = pytest.importorskip("selenium.webdriver")
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync window-size=1280,900" + (" no-sandbox" if os.geteuid() == 0 else "")
    for flag in [*flags.split(), f"user-data-dir={tmp_path_factory.mktemp('chromium')}"]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser
