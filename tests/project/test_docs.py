"""The manual is true: its reference is current, its examples run and its links lead somewhere."""

import re
import runpy
import shlex

import alphalaw
from alphalaw.cli.commands import app
from alphalaw.study.built_in_conditions import BUILT_IN_CONDITIONS, CONDITION_GROUPS
from alphalaw.study.settings import Study
from harness import ROOT, select, simulate
from simulated.agent import Agent

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def blocks(language):
    """Return every fenced code block in this language, from all the pages."""
    code_blocks = []
    for page in PAGES:
        code_blocks += re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
    assert code_blocks
    return code_blocks


def test_the_reference_is_up_to_date():
    for path, text in runpy.run_path(str(ROOT / "docs/write_reference.py"))["pages"]():
        assert path.read_text() == text, "run docs/write_reference.py"
    for pages, names in (
        (["method", "conditions"], [*BUILT_IN_CONDITIONS, *CONDITION_GROUPS]),
        (["library"], alphalaw.__all__),
    ):
        text = "".join((ROOT / f"docs/{page}.md").read_text() for page in pages)
        assert [name for name in names if f"`{name}" not in text] == []


def test_every_example_works(workspace, problems, tmp_path):
    simulate(workspace, {"a": Agent(fallback_rate=0.15)}, problems(30), only=["alpha"])
    assert all(select(workspace, query) for query in blocks("sql"))
    for code in blocks("python"):
        exec(code, {})
    for text in blocks("yaml"):
        (tmp_path / "study.yaml").write_text(text)
        assert Study.load(str(tmp_path / "study.yaml")).name
    for line in "".join(blocks("sh")).splitlines():
        if line.startswith("alphalaw "):
            command, *_ = app.parse_args(shlex.split(line, comments=True)[1:], exit_on_error=False)
            assert command.__module__.startswith("alphalaw.cli.")


def test_every_link_leads_somewhere():
    def headings(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]

    for page in PAGES:
        for file, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists() and (not heading or heading in headings(target)), (page.name, file, heading)
