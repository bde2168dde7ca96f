"""Take the manual's pictures, and write them to docs/images/.

python docs/take_screenshots.py report WORKSPACE STUDY NAME    the first screen of one study's report
python docs/take_screenshots.py prefect                        the tutorial's steps in Prefect's UI
"""

import os
import signal
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

import alphalaw  # noqa: E402
from alphalaw.workspace import Workspace  # noqa: E402
from browsing import chromium_page, visit  # noqa: E402
from prefect_ui import PrefectUI  # noqa: E402

IMAGES = ROOT / "docs/images"
WINDOW = {"width": 1280, "height": 800}


def picture_report(page, workspace, study, name):
    visit(page, alphalaw.Results(workspace, study).report().as_uri())
    first_screen = page.locator("article > main > header").first.bounding_box()
    clip = {"x": 0, "y": 0, "width": WINDOW["width"], "height": first_screen["y"] + first_screen["height"]}
    page.screenshot(path=IMAGES / f"{name}.png", full_page=True, clip=clip)


def picture_prefect(page):
    with tempfile.TemporaryDirectory() as folder:
        ui = PrefectUI(Workspace(Path(folder, "alphalaw-workspace")), ROOT / "examples/toy/nightly.yaml", page)
        ui.start()
        try:
            follow_tutorial(ui, page)
        finally:
            os.killpg(ui.process.pid, signal.SIGINT)
            ui.wait_for_exit()


def follow_tutorial(ui, page):
    ui.log_in()
    page.goto(f"{ui.home}deployments")
    page.get_by_role("link", name="nightly", exact=True).first.wait_for()
    page.screenshot(path=IMAGES / "deployments.png", animations="disabled")

    run = ui.submit(ui.open_run_form("study/nightly"), "create_flow_run")
    print(ui.failure_message(run["id"]))
    page.goto(f"{ui.home}runs/flow-run/{run['id']}")
    page.get_by_role("link", name="report.html").first.wait_for()
    page.get_by_role("button", name="Open menu").first.click()
    page.get_by_role("menuitem", name="Retry").hover()
    page.screenshot(path=IMAGES / "retry.png", animations="disabled")

    ui.open_schedule_dialog("study/nightly").get_by_role("button", name="Save").wait_for()
    page.screenshot(path=IMAGES / "schedule.png", animations="disabled")


if __name__ == "__main__":
    subject, *arguments = sys.argv[1:]
    with chromium_page() as browser_page:
        browser_page.set_viewport_size(WINDOW)
        {"report": picture_report, "prefect": picture_prefect}[subject](browser_page, *arguments)
