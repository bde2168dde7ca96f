"""Opening a browser, and reading the report in it."""

import shutil
from contextlib import contextmanager

import pytest

MISCOUNTED = """() => {
  const traces = [...currentArticle.querySelectorAll("script")].flatMap((script) => JSON.parse(script.textContent).data);
  const links = [...currentArticle.querySelectorAll("a")].map((link) => link.getAttribute("href"));
  const addresses = new Set([...links, ...traces.flatMap((trace) => trace.customdata ?? [])]);
  const counted = [...addresses].filter((address) => /^#conversations.*&n=/.test(address));
  const wrong = counted.filter((address) => {
    const filters = new URLSearchParams(address.split("?")[1]);
    explorerOf(currentArticle).applyFilters(filters);
    const said = currentArticle.querySelector(".count").textContent.replaceAll(",", "");
    const counts = [said.match(/in (\\d+) turns/)?.[1], said.match(/^(\\d+)/)[1]];
    return !counts.includes(filters.get("n"));
  });
  explorerOf(currentArticle).applyFilters(new URLSearchParams());
  return [counted.length, wrong];
}"""
PLACE = """(holder, [name, at]) => {
  const traces = [...holder.querySelectorAll(".scatterlayer .trace")];
  const own = traces.find((trace) => trace.__data__[0].trace.name === name && trace.querySelector(".point"));
  const { x, y, width, height } = [...own.querySelectorAll(".point")].at(at).getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}"""


@contextmanager
def chromium_page():
    """Open a page that can reach loopback and files, and nothing else."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=chromium, args=arguments)
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(90_000)
        yield page
        browser.close()


def shown(page, selector):
    return page.locator(f"article:visible {selector}")


def drawn(page):
    """Waits for the figures in the open parts of the page."""
    page.evaluate(
        "new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame)).then(() => drawingQueue)"
    )


def visit(page, address):
    page.goto(address)
    drawn(page)


def miscounted(page, at_least):
    """The links of the shown study that open more or fewer conversations than the number that they stand on."""
    n, wrong = page.evaluate(MISCOUNTED)
    assert n >= at_least
    return wrong


def _move_to(page, figure, series, at):
    holder = figure.locator(".plotly-of").first
    holder.scroll_into_view_if_needed()
    page.mouse.move(*holder.evaluate(PLACE, [series, at]), steps=2)
    (label := holder.locator(".hovertext")).wait_for()
    return label


def hover_mark(page, figure, series, at):
    return "\n".join(_move_to(page, figure, series, at).locator("tspan.line").all_text_contents())


def click_mark(page, figure, series, at):
    _move_to(page, figure, series, at)
    # plotly handles a move up to 50 ms late. If the button is down by then, it forgets the mark.
    page.evaluate("new Promise((resolve) => setTimeout(resolve, 100))")
    page.mouse.down()
    page.mouse.up()
    page.wait_for_url("**#conversations*")
