"""Take the README's picture of the report's first screen: python docs/screenshot.py WORKSPACE [STUDY]"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from alphalaw.report.page.writer import write_report
from alphalaw.workspace import Workspace

WIDTH = 1280

report = write_report(Workspace.at(sys.argv[1]), *sys.argv[2:3])
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": WIDTH, "height": 800}, device_scale_factor=1.5)
    page.goto(report.as_uri(), timeout=0)
    page.evaluate("new Promise(requestAnimationFrame).then(() => drawing)")
    bottom = page.locator("article > main > header").first.evaluate("part => part.getBoundingClientRect().bottom")
    clip = {"x": 0, "y": 0, "width": WIDTH, "height": bottom}
    page.screenshot(path=Path(__file__).with_name("report.png"), full_page=True, clip=clip, timeout=0)
