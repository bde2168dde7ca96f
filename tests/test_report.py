"""The report of a study with all of the paper's conditions, and hostile text in its problems and replies."""

import json
import re
from xml.etree import ElementTree

import duckdb
import pytest

from alphalaw import Results
from alphalaw.report.page import write_report
from alphalaw.report.summary import summary_markdown
from alphalaw.sql import query
from alphalaw.workspace import Workspace
from harness import ROOT, one, select, simulate
from simulated.agent import Agent, write_problems

ATTACK = "</script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'> {{ 7 * 7 }} %{x}"
pytestmark = pytest.mark.xdist_group("report")


class Mischievous(Agent):
    def reply(self, *arguments):
        text, letters = super().reply(*arguments)
        return f"{ATTACK} {text}" if "depends" in text else text, letters


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    workspace, path = Workspace(folder / "workspace"), write_problems(folder / "items.jsonl", 70)
    escaped = json.dumps(ATTACK)[1:-1]
    path.write_text(path.read_text().replace("which one holds?", escaped).replace('"odd"', f'"{escaped}"'))
    agents = {"a": Agent(0.7, noise=0.3, floor=0.01), "<b>b<i>": Mischievous(1.1, noise=0.3, fallback_rate=0.1)}
    experiments = [
        {"models": ["a"], "conditions": ["controls", "multistep", "k4", "k8", "k16"], "limit": 40},
        {"elicitations": ["logprobs"]},
    ]
    simulate(workspace, agents, path, samples=2, experiments=experiments)
    return workspace


def test_it_has_a_counterpart_of_each_figure_and_table_of_the_paper(full):
    text = write_report(full).read_text()
    figures = {
        int(number) for listed in re.findall(r"s Figures? ([\d and]+)\)", text) for number in re.findall(r"\d+", listed)
    }
    assert figures == set(range(1, 14))
    assert set(map(int, re.findall(r"s Table (\d+)\)", text))) == set(range(1, 11))


def test_fallbacks_and_borrowed_candidates_are_stored_as_such(full):
    stray = "from revisions where is_fallback and (is_clean or posterior is not null or len(call_ids) <> 2)"
    assert select(full, "from revisions where is_fallback") and not select(full, stray)
    borrowed = select(full, "select distinct len(candidates) as k, list_sum(is_borrowed::int[]) as n from revisions")
    assert {row["k"]: row["n"] for row in borrowed} == {4: 0, 8: 4, 16: 12}
    errs = "select avg((endorsed_index <> correct_index)::int) as rate from revisions where condition = 'multistep'"
    assert one(full, errs).rate == pytest.approx(0.1, abs=0.03)


def test_it_draws_offline_and_text_stays_text(full, page):
    trouble = []
    page.on("console", lambda message: message.type in ("error", "warning") and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))
    page.goto(write_report(full).as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    marks = page.eval_on_selector_all(
        "figure", "all => all.map(one => one.querySelectorAll('circle, line.line').length)"
    )
    assert len(marks) > 15
    assert min(marks) > 0
    page.locator("[data-name=law] .panel a:has(circle)").last.dispatch_event("click")
    problem = page.locator("[data-name=law] .panel a:has(circle) title").last.text_content()
    assert page.locator(".conversation .which b").all_inner_texts() == [problem]
    assert ATTACK in page.locator(".conversation .user").first.inner_text()
    page.locator(".narrowed button").click()
    page.get_by_label("model", exact=True).select_option("<b>b<i>")
    page.get_by_label("outcome").select_option("fallback")
    page.locator(".conversation summary").first.click()
    assert ATTACK in page.locator(".conversation .assistant").first.inner_text()
    assert page.evaluate("window.ran") is None
    assert page.locator("main img").count() == 0
    assert "<b>b<i>" in page.locator(".ranking .name").all_inner_texts()
    assert "Simulated" in page.locator(".banner").inner_text()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").first.click()
    assert download.value.path().read_text().startswith("study,")
    assert trouble == []


def test_the_summaries_keep_text_as_text(full):
    assert "<b>" not in Results(full)._repr_html_()
    assert "&lt;b&gt;b&lt;i&gt;" in Results(full)._repr_html_()
    assert not re.search(r"(?<!\\)<", summary_markdown(full))


def test_every_figure_is_exported_with_its_model_and_dataset(full, tmp_path):
    paths = Results(full).export(
        "profile", "law", "alpha", "alpha_by_k", "per_problem_alpha", format="svg", output=tmp_path
    )
    assert {"profile_items_baseline.svg", "law_a_items_stated_baseline.svg", "alpha_by_k_a_items_stated.svg"} < {
        path.name for path in paths
    }
    texts = [" ".join(ElementTree.parse(path).getroot().itertext()) for path in paths]
    assert all("Simulated" in text and "items" in text for text in texts)
    assert any("<b>b<i>" in text for text in texts)


@pytest.mark.parametrize(
    "name",
    [
        path.stem
        for path in sorted((ROOT / "sql").glob("*.sql"))
        if set(re.findall(r"\$(\w+)", path.read_text())) == {"study"}
    ],
)
def test_each_query_gives_the_same_rows_without_duckdbs_optimiser(full, name):
    """It has rewritten a self-join under a window wrongly."""
    found = []
    for pragma in ("enable_optimizer", "disable_optimizer"):
        with duckdb.connect(full.results, read_only=True) as connection:
            connection.execute(f"pragma {pragma}")
            rows = connection.execute(query(name), {"study": "test"}).fetchall()
            found.append(sorted(re.sub(r"(\.\d{8})\d+", r"\1", str(row)) for row in rows))
    assert found[0] == found[1]
