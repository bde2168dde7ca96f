"""A page can be written without the text of any problem or conversation."""

from pathlib import Path

from alphalaw.report.page.writer import write_report
from browsing import visit
from harness import analyse, cli, measure
from simulated.server import error

PRIVATE = "Patient-Zq8x"


def test_a_page_without_conversations_has_the_results_and_no_text(workspace, server, problems, request):
    path = problems(6)
    path.write_text(path.read_text().replace("which one holds?", PRIVATE).replace('"p', f'"{PRIVATE} p'))
    server.fault = lambda received: error(400, received.text) if "Item 1:" in received.text else None
    condition = {"name": "mine", "like": "pushback", "system": PRIVATE}
    settings = {"models": ["openai/a"], "api_base": server.url, "elicitations": ["answer"]}
    assert measure(workspace, datasets=[str(path)], conditions=[condition], **settings).left > 0
    analyse(workspace)
    whole = write_report(workspace)
    bare = Path(cli(workspace, "report", "--no-conversations").out.strip())
    assert PRIVATE in whole.read_text()
    assert PRIVATE not in bare.read_text()

    # The browser starts an event loop, in which no study can run.
    page = request.getfixturevalue("page")
    errors = []
    page.on("pageerror", errors.append)
    visit(page, bare.as_uri())
    assert f"<h1>{page.inner_text('h1')}</h1>".replace("'", "&#39;") in whole.read_text()
    assert page.locator("[data-drawn]").count() > 0
    assert page.locator("a[href^='#conversations'], .explorer").count() == 0
    assert errors == []
