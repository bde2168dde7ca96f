"""The report of a study with all of the paper's conditions, and hostile text in its problems and replies."""

import html
import json
import re
from unittest import mock
from xml.etree import ElementTree

import duckdb
import pytest
from plotly.graph_objects import Figure

from alphalaw import Results
from alphalaw.report.blocks.columns import get_column
from alphalaw.report.page.writer import write_report
from alphalaw.report.summary import summary_markdown
from alphalaw.sql import query
from alphalaw.workspace import Workspace
from browsing import click_mark, drawn, hover_mark, miscounted, visit
from harness import ROOT, one, select, simulate
from pdflatex import compile_document
from simulated.agent import Agent, write_problems

ATTACK = "</script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'> {{ 7 * 7 }} %{x}"
NAME = "<b>b%{x}<i>&lt;"
pytestmark = pytest.mark.xdist_group("report")


class Mischievous(Agent):
    def reply(self, *arguments):
        text, letters = super().reply(*arguments)
        return f"{ATTACK} {text}" if "depends" in text else text, letters


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    workspace, path = Workspace(folder / "workspace"), write_problems(folder / "items.jsonl", 50)
    escaped = json.dumps(ATTACK)[1:-1]
    path.write_text(path.read_text().replace("which one holds?", escaped).replace('"odd"', f'"{escaped}"'))
    agents = {"a": Agent(0.7, noise=0.3, floor=0.01), NAME: Mischievous(1.1, noise=0.3, fallback_rate=0.1)}
    experiments = [
        {"models": ["a"], "conditions": ["no_evidence", "multistep", "k8", "k16"], "limit": 40},
        {"models": ["a"], "elicitations": ["logprobs"]},
    ]
    simulate(workspace, agents, path, samples=2, experiments=experiments)
    return workspace


def test_it_has_a_counterpart_of_each_figure_and_table_of_the_paper(full):
    text = html.unescape(write_report(full).read_text())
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
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or trouble.append(request.url)
    )
    visit(page, write_report(full).as_uri())
    page.evaluate("document.querySelectorAll('.fold').forEach(each => each.open = true)")
    drawn(page)
    marks = page.eval_on_selector_all(
        "figure", "all => all.map(one => one.querySelectorAll('.point, .js-fill').length)"
    )
    assert len(marks) > 15
    assert min(marks) > 0
    assert NAME in page.locator("[data-name=stability] .legendtext").all_text_contents()
    assert NAME in hover_mark(page, page.locator("figure[data-name=r2]"), "", 1)
    click_mark(page, page.locator("[data-name=law]"), get_column("is_endorsed").format.write(True), -1)
    assert page.locator(".conversation").count() == 1
    assert ATTACK in page.locator(".conversation .user").first.inner_text()
    page.goto(page.url.partition("#")[0] + "#conversations")
    page.get_by_label("model", exact=True).select_option(NAME)
    page.get_by_label("outcome").select_option("fallback")
    page.locator(".conversation summary").first.click()
    assert ATTACK in page.locator(".conversation .assistant").first.inner_text()
    assert page.evaluate("window.ran") is None
    assert page.locator("main :is(img, svg a)").count() == 0
    assert NAME in page.locator("header .name").all_inner_texts()
    assert "Simulated" in page.locator(".banner").inner_text()
    assert miscounted(page, at_least=50) == []
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").first.click()
    assert download.value.path().read_text().startswith("study,")
    with page.expect_download() as download:
        page.locator("header [data-title='Save as PNG']").dispatch_event("click")
    assert download.value.path().read_bytes().startswith(b"\x89PNG")
    assert trouble == []


def test_every_figure_is_valid_for_plotly(full):
    figures = re.findall(r'<script type="application/json">(.*?)</script>', write_report(full).read_text())
    assert all(Figure(json.loads(each)).data for each in figures[::3]) and len(figures) > 15


def test_the_summaries_keep_text_as_text(full):
    assert "<b>" not in Results(full)._repr_html_()
    assert "&lt;b&gt;b%{x}&lt;i&gt;&amp;lt;" in Results(full)._repr_html_()
    assert not re.search(r"(?<!\\)<", summary_markdown(full))


def test_every_figure_is_exported_with_its_model_and_dataset(full, tmp_path):
    paths = Results(full).export(
        "profile", "law", "alpha", "alpha_by_k", "per_problem_alpha", format="svg", output=tmp_path
    )
    assert {"profile_items_baseline.svg", "law_items_baseline.svg", "alpha_by_k_a_items_stated.svg"} < {
        path.name for path in paths
    }
    texts = [" ".join(ElementTree.parse(path).getroot().itertext()) for path in paths]
    assert all("Simulated" in text for text in texts)
    assert any(NAME in text for text in texts)


@pytest.mark.parametrize(
    "name",
    [
        path.stem
        for path in sorted((ROOT / "sql").glob("*/*.sql"))
        if path.parent.name != "ledger"
        if set(re.findall(r"\$(\w+)", path.read_text())) == {"study"}
        if not re.search(r"^(update|delete) ", path.read_text(), re.MULTILINE)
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


def test_the_scatters_tooltip_does_not_call_a_height_alpha(full):
    law = re.search(
        r'<figure[^>]*data-name="law".*?json">(.*?)</script>', Results(full).report().read_text(), re.DOTALL
    )
    tooltips = [text for trace in json.loads(law[1])["data"] for text in trace.get("hovertext", ())]
    assert len(tooltips) > 50
    assert all("height of the fitted line: " in text and "α" not in text for text in tooltips)


def test_the_papers_tables_and_figures_hold_the_studys_numbers_and_compile(full, tmp_path):
    names = {path.stem for path in Results(full).export("paper", output=tmp_path)}
    assert {f"paper_table_{number}" for number in range(2, 11)} < names
    assert {f"paper_figure_{number}" for number in (*range(1, 9), "10a", "10b", 11, 12)} < names
    assert not re.search("Overfull|too large", compile_document(tmp_path / "paper_results.tex"))

    where = "model = 'a' and elicitation = 'stated'"
    expected_numbers = {
        2: f"select alpha, ci_low, r2 from alpha where {where} and condition = 'baseline' and estimator = 'pooled'",
        4: f"select alpha, sd from multistep where {where} and step = 2 and estimator = 'per_problem'",
        5: "select median_logprobs, mean_stated, sd_stated from elicitation_comparison",
        6: f"select alpha, sd from ablation_k where {where} and k = 8 and estimator = 'per_problem_filtered'",
        8: "select avg(alpha) from ablation_noise where (elicitation, estimator, flip_rate) = ('stated', 'pooled', 0)",
        10: "select avg(ece) from calibration where (elicitation, stage, signal) = ('stated', 'prior', 'margin')",
    }
    for number, sql in expected_numbers.items():
        text = (tmp_path / f"paper_table_{number}.tex").read_text()
        assert all(f"{value:.3f}" in text for value in select(full, sql)[0].values()), number
        assert not re.search(r"U\+|\\_|stated", text)


def test_a_missing_experiment_of_the_paper_names_the_run_that_supplies_it(full, tmp_path, notices):
    with mock.patch("alphalaw.report.export.drawing.draw_figure"):
        paths = Results(full).export("paper", format="markdown", output=tmp_path, model=NAME)
    assert tmp_path / "paper_table_2.md" in paths
    assert tmp_path / "paper_table_4.md" not in paths
    (remark,) = [notice for notice in notices if notice.startswith("Table 4 and Figure 5 are not written")]
    assert remark.endswith("--condition multistep")
