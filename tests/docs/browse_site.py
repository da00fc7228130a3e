"""Reads and searches the built site in Chromium. `./test site` builds it and runs this."""

import functools
import http.server
import re
import shutil
import threading
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

BUILD = Path(__file__).resolve().parents[2] / "build"
SCREENS = {"desktop": (1400, 1000), "phone": (390, 844)}
PAGES = [
    "index",
    "tutorial/cpp",
    "tutorial/python",
    "guides/laziness",
    "guides/numpy",
    "performance",
    "reference/settings",
    "reference/cpp/README",
    "reference/cpp/blas",
]
# What a reader might type, and the page that must come first.
SEARCHES = {
    "laziness": "guides/laziness",
    "KILN_BACKEND": "reference/settings",
    "af_matmul": "reference/cpp/blas",
    "af::sum": "reference/cpp/algorithm",
    "CuPy": "guides/numpy",
}


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Site(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        handler = functools.partial(Handler, directory=BUILD / "site")
        server = cls.enterClassContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever).start()
        cls.addClassCleanup(server.shutdown)
        cls.address = f"http://127.0.0.1:{server.server_port}/"

        options = webdriver.ChromeOptions()
        for argument in (
            "--headless",
            "--no-sandbox",  # Chromium's sandbox refuses to run as root.
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ):
            options.add_argument(argument)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        service = webdriver.ChromeService(shutil.which("chromedriver"))
        cls.browser = cls.enterClassContext(webdriver.Chrome(options, service))
        (BUILD / "screenshots").mkdir(exist_ok=True)

    def use(self, screen):
        width, height = SCREENS[screen]
        metrics = {
            "width": width,
            "height": height,
            "deviceScaleFactor": 1,
            "mobile": screen == "phone",
        }
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def check_view(self, name):
        self.browser.save_screenshot(BUILD / "screenshots" / (re.sub(r"\W+", "-", name) + ".png"))
        # Other hosts do not resolve, so a fetch from one is an error here, as a missing file is.
        self.assertEqual(self.browser.get_log("browser"), [])
        page = self.browser.find_element(By.TAG_NAME, "html")
        self.assertEqual(page.get_property("scrollWidth"), page.get_property("clientWidth"))

    def test_pages_load_whole_and_fit_the_screen(self):
        for screen in SCREENS:
            self.use(screen)
            for page in PAGES:
                with self.subTest(f"{page} on a {screen}"):
                    self.browser.get(f"{self.address}{page}.html")
                    self.check_view(f"{screen}-{page}")

    def test_a_search_leads_to_the_page(self):
        wait = WebDriverWait(self.browser, 60)
        for screen in SCREENS:
            self.use(screen)
            for words, page in SEARCHES.items():
                with self.subTest(f"{words} on a {screen}"):
                    self.browser.get(self.address)
                    if screen == "phone":
                        self.browser.find_element(By.CLASS_NAME, "nav-overlay-icon").click()
                    box = self.browser.find_element(By.NAME, "q")
                    wait.until(lambda _, box=box: box.is_displayed())
                    box.send_keys(words + "\n")
                    wait.until(lambda each: each.find_element(By.CLASS_NAME, "search-summary").text)
                    self.check_view(f"{screen}-search-{words}")
                    first = self.browser.find_element(By.CSS_SELECTOR, "ul.search > li > a")
                    self.assertEqual(first.get_property("pathname"), f"/{page}.html")
                    first.click()
                    wait.until(lambda each, page=page: f"/{page}.html" in each.current_url)
