"""Opening a browser, and reading the report in it."""

import shutil
from contextlib import contextmanager

import pytest

MISCOUNTED = """() => {
  const figures = [...currentArticle.querySelectorAll("script")].map((script) => JSON.parse(script.textContent));
  const marks = figures.flatMap((figure) => figure.data).flatMap((trace) => trace.customdata ?? []);
  const links = [...currentArticle.querySelectorAll("a[href^='#conversations?']")];
  // A link that is a bare count must open as many as it shows. Any other says in its address how many it stands for.
  const countLinks = links.filter((link) => !link.children.length && /^[\\d,.]+$/.test(link.textContent));
  const claims = new Set(countLinks.map((link) => `${link.hash} ${link.textContent.replaceAll(",", "")}`));
  for (const address of [...links.map((link) => link.hash), ...marks]) {
    const n = new URLSearchParams(address.split("?")[1]).get("n");
    if (n) claims.add(`${address} ${n}`);
  }
  const wrong = [];
  for (const claim of claims) {
    const [address, n] = claim.split(" ");
    explorerOf(currentArticle).applyFilters(new URLSearchParams(address.split("?")[1]));
    const line = currentArticle.querySelector(".count").textContent.replaceAll(",", "");
    const counts = [/in (\\d+) turns/, /count as ([\\d.]+)/, /^(\\d+)/].map((pattern) => line.match(pattern)?.[1]);
    if (!counts.includes(n)) wrong.push(`${claim}: ${line}`);
  }
  explorerOf(currentArticle).applyFilters(new URLSearchParams());
  return [claims.size, wrong];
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
