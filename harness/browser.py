"""Debian's Chromium, headless, with a software WebGL."""

import base64
import shutil
from contextlib import contextmanager
from io import BytesIO

from PIL import Image

from harness.desktop import PATIENCE
from harness.programs import module, unavailable
from shaderfit.io.images import as_image


def canvas_image(url):
    """What a canvas's ``toDataURL`` gives, as a tensor."""
    return as_image(Image.open(BytesIO(base64.b64decode(url.partition(",")[2]))))


@contextmanager
def chromium(width=1280, height=900):
    webdriver = module("selenium.webdriver")
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not browser or not driver:
        unavailable("chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in (
        "headless=new",
        f"window-size={width},{height}",
        "use-angle=swiftshader",
        "enable-unsafe-swiftshader",
        # CI runs as root, in a container, on a machine that may be too busy to answer a watchdog.
        "no-sandbox",
        "disable-dev-shm-usage",
        "disable-gpu-watchdog",
        # The pages are local, and Chromium is to fetch nothing of its own.
        "disable-background-networking",
        "disable-component-update",
        "no-proxy-server",
        "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ):
        options.add_argument(f"--{flag}")
    # Naming the driver keeps Selenium from looking for one to download.
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        session.command_executor.client_config.timeout = 2 * PATIENCE
        session.set_script_timeout(PATIENCE)
        yield session
