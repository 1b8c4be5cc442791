"""Runs jobs in Nomad's web UI. Arguments: the proxy's URL and a folder for screenshots."""

import os
import shutil
import sys
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.expected_conditions import text_to_be_present_in_element
from selenium.webdriver.support.wait import WebDriverWait

PROXY, SCREENSHOTS = sys.argv[1], Path(sys.argv[2])
PATIENCE = 60
MARKUP = "<img id=planted src=x onerror=window.planted=1>"

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=1280,1100",
]


def job_file(job_id: str, setting: str = "") -> str:
    return f"""job "{job_id}" {{
  meta {{
    title = "{MARKUP}"
  }}
  group "api" {{
    task "web" {{
      driver = "raw_exec"
      {setting}
      config {{
        command = "sleep"
        args    = ["600"]
      }}
    }}
  }}
}}
"""


def program(name: str) -> str:
    """Finds what Selenium would otherwise try to download."""
    return shutil.which(name) or sys.exit(f"{name} is not on PATH (Debian: chromium, chromium-driver)")


class ThroughTheProxy(unittest.TestCase):
    def setUp(self) -> None:
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        for flag in FLAGS:
            options.add_argument(flag)
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            options.add_argument("--no-sandbox")  # it does not start as root otherwise
        self.browser = webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))
        self.addCleanup(self.browser.quit)
        self.browser.implicitly_wait(PATIENCE)

    def press(self, label: str) -> None:
        self.browser.find_element(By.XPATH, f"//button[normalize-space()='{label}' and not(@disabled)]").click()

    def plan(self, text: str) -> None:
        self.browser.get(f"{PROXY}/ui/jobs/run")
        editor = self.browser.find_element(By.CSS_SELECTOR, ".CodeMirror")
        self.browser.execute_script("arguments[0].CodeMirror.setValue(arguments[1])", editor, text)
        self.press("Plan")

    def read(self, screenshot: str, *phrases: str) -> None:
        """Waits for each phrase to show, and checks that the job's markup has stayed text."""
        try:
            for phrase in phrases:
                shown = text_to_be_present_in_element((By.TAG_NAME, "body"), phrase)
                WebDriverWait(self.browser, PATIENCE).until(shown, f"the page never said {phrase!r}")
        finally:
            SCREENSHOTS.mkdir(parents=True, exist_ok=True)
            self.browser.save_screenshot(SCREENSHOTS / f"{screenshot}.png")
        # An element with an id is a property of window too.
        self.assertFalse(self.browser.execute_script("return 'planted' in window"))

    def test_denial(self) -> None:
        self.plan(job_file("unwelcome", 'user = "root"'))
        self.read("denial", f"{MARKUP} may not run as root", "(group.api.task.web.user)", "Hint: use another user")

    def test_syntax_error(self) -> None:
        self.plan(job_file("unwelcome", f'usr = "{MARKUP}"'))
        self.read("syntax", 'An argument named "usr" is not expected here', "line 8")

    def test_warning_and_run(self) -> None:
        self.plan(job_file("welcome"))
        self.read("warning", "is a poor title", "img id=planted", "injected by policy house")
        self.press("Run")
        self.read("running", "1/1 Allocation Running", "platform")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
