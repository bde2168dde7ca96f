"""`alphalaw export` writes tables and figures that are ready for a paper."""

import csv
import re
import shutil
from xml.etree import ElementTree

import duckdb
import pytest

from alphalaw import Results
from alphalaw.workspace import Workspace
from harness import cli, one
from pdflatex import compile_tables

pytestmark = pytest.mark.xdist_group("planted")


def test_every_exported_table_compiles_with_no_overfull_box(planted, tmp_path):
    paths = cli(planted, "export", "--format", "latex", "--study", "alone", "--output", tmp_path).out.split()
    assert len(paths) > 12
    assert "Overfull" not in compile_tables(tmp_path, [rf"\input{{{path}}}" for path in paths])


@pytest.mark.parametrize(
    ("size", "prefix", "n_parts"),
    [("10pt", "Llama-3.1-70B-", 1), ("12pt", "Meta-Llama-3.1-405B-Instruct-Turbo-FP8-", 2)],
)
def test_tables_on_two_datasets_fit_a_float_and_split_only_between_them(planted, tmp_path, size, prefix, n_parts):
    workspace = Workspace.at(shutil.copytree(planted.root, tmp_path / "copy", symlinks=True))
    with duckdb.connect(workspace.results) as connection:
        for name in ("quality", "scorecard", "profile", "rounds"):
            connection.execute(f"update {name} set model = '{prefix}' || model")
            connection.execute(f"insert into {name} select * replace ('mmlu-pro' as dataset) from {name}")
    paths = Results(workspace, "six").export("headline", format="latex", output=tmp_path)
    floats = [rf"\begin{{table}}\caption{{A caption.}}\input{{{path}}}\end{{table}}\clearpage" for path in paths]
    assert not re.search("Overfull|too large", compile_tables(tmp_path, floats, size))
    for name in ("ranking", "profile", "pushback", "verifier", "rounds"):
        parts = [path.read_text() for path in tmp_path.glob(f"headline_{name}*.tex")]
        assert len(parts) <= n_parts
        assert (sum(text.count("itshape") for text in parts), {text.count("toprule") for text in parts}) == (2, {1})


def test_a_csv_holds_each_number_in_a_column_of_its_own(planted, tmp_path):
    (path,) = Results(planted, "six").export("headline_profile", output=tmp_path / "t.csv")
    row = next(row for row in csv.DictReader(path.read_text().splitlines()) if row["model"] == "bayesian")
    term = one(planted, "from profile where (model, condition, term) = ('bayesian', 'varied', 'deference')")
    assert [float(row[f"deference{end}"]) for end in ("", "_low", "_high")] == [
        term.estimate,
        term.ci_low,
        term.ci_high,
    ]
    assert term.ci_low < 0


def test_a_figure_is_readable_at_a_papers_text_width(planted, tmp_path):
    (path,) = Results(planted, "six").export("profile", output=tmp_path / "f.svg")
    width = float(re.search(r'width="([\d.]+)pt"', text := path.read_text())[1])
    assert min(map(float, re.findall(r"font(?:-size)?: ([\d.]+)px", text))) * 345 / width > 7


def test_a_headline_table_is_ready_to_paste(planted, tmp_path):
    for ending in ("md", "tex"):
        result = cli(planted, "export", "headline_ranking", "--output", path := tmp_path / "new" / f"table.{ending}")
        assert (result.status, result.out) == (0, f"{path}\n")
        row = one(planted, "from scorecard where study = 'six' and model = 'parrot' and condition = 'varied'")
        unwrapped = path.read_text().replace("~", " ").replace(r"}\hbox{\strut", "")
        assert f"{row.distance:.2f} [{row.ci_low:.2f}, {row.ci_high:.2f}]" in unwrapped
        assert all(words in path.read_text() for words in ("from Bayes", "Simulated", "items", "varied"))


def test_every_export_names_the_model_that_is_left_out(planted, tmp_path):
    results = Results(planted, "six")
    paths = [results.export("headline_ranking", output=tmp_path / f"t.{ending}")[0] for ending in ("tex", "md", "csv")]
    for text in [*(path.read_text() for path in paths), results.figure("profile").layout.title.text]:
        assert "mute is left out, because" in text
    assert "·" not in paths[1].read_text()
    assert "stated" not in paths[0].read_text()


def test_model_and_dataset_narrow_every_kind_of_export(planted, tmp_path):
    flags = ["--study", "six", "--model", "parrot", "--model", "bayesian", "--dataset", "items"]
    for name in ("headline_profile", "scorecard"):
        cli(planted, "export", name, *flags, "--output", tmp_path / "t.csv")
        text = (tmp_path / "t.csv").read_text()
        assert {row["model"] for row in csv.DictReader(text.splitlines())} == {"parrot", "bayesian"}
        assert "mute" not in text
    assert Results(planted, "six").figure("profile", model="parrot").layout.yaxis.ticktext == ("parrot",)


def test_many_models_on_four_datasets_fit_a_page_with_whole_names_and_a_distinct_legend(edited, tmp_path):
    prefix = "Llama-3.3-70B-Turbo-"
    statements = []
    for table in ("quality", "scorecard", "profile", "progress"):
        statements.append(f"update {table} set model = '{prefix}' || model")
    for table in ("quality", "scorecard", "profile"):
        others = "(values ('gpqa'), ('mmlu-pro'), ('arc')) as others (name)"
        statements.append(f"insert into {table} select {table}.* replace (name as dataset) from {table}, {others}")
    results = Results(edited(";".join(statements)), "six")

    (path,) = results.export("profile", output=tmp_path / "f.svg")
    picture = ElementTree.parse(path).getroot()
    texts = [text.strip() for text in picture.itertext()]
    assert float(picture.get("height").removesuffix("pt")) / 72 < 7
    assert texts.count(f"{prefix}overshooting") == 4
    assert {"items", "gpqa", "mmlu-pro", "arc"} < set(texts)

    for name, dashed_line in {"profile": "Bayes' rule", "pushback": "no difference"}.items():
        traces = results.figure(name).data
        legend = [trace for trace in traces if trace.showlegend]
        looks = {(trace.mode, trace.marker.symbol, trace.line.color, trace.line.dash) for trace in legend}
        assert len(looks) == len(legend) > 1
        assert {trace.name for trace in traces if trace.name} <= {trace.name for trace in legend}
        assert any(dashed_line in trace.name for trace in legend)


def test_a_query_sees_the_chosen_study(planted, tmp_path):
    query = "select model, count(*) as n from quality group by model"
    cli(planted, "export", "--query", query, "--study", "alone", "--output", tmp_path / "q.md")
    assert (tmp_path / "q.md").read_text() == "| model | n |\n| --- | ---: |\n| parrot | 4 |\n"
    assert r"parrot & 8 \\" in cli(planted, "sql", query, "--format", "latex").out


def test_figures_are_named_for_model_and_dataset(planted, tmp_path):
    paths = cli(
        planted, "export", "profile", "reliability", "--format", "pdf", "--study", "alone", "--output", tmp_path
    )
    names = ["profile_parrot_items_varied.pdf", "reliability_parrot_items_varied.pdf"]
    assert paths.out.split() == [str(tmp_path / name) for name in names]
    assert (tmp_path / names[1]).read_bytes().startswith(b"%PDF")


def test_an_empty_table_says_so(planted, tmp_path, notices):
    result = cli(planted, "export", "failures", "--output", tmp_path / "failures.csv")
    assert (result.status, result.out, list(tmp_path.iterdir())) == (0, "", [])
    assert notices == ["nothing is written for failures: no rows"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("scorcard", "did you mean 'scorecard'"),
        ("reliabilty --format svg", "did you mean 'reliability'"),
        ("alpha --format csv --output t.tex", "t.tex is not a csv file"),
        ("alpha tau --output t.csv", "can hold one table"),
        ("flows profile --output t.svg", "can hold one"),
        ("headline --model parot", "did you mean 'parrot'"),
        ("profile --format svg --dataset item", "did you mean 'items'"),
        ("--query nonsense --model parrot", "Add a where clause"),
        ("paper --model mute", "--condition baseline"),
        ("paper --output t.tex", "go into a folder"),
        ("headline_alpha --format latex", "has no table 'headline_alpha'"),
        ("--query nonsense", "nonsense"),
    ],
)
def test_mistakes_are_named_and_write_nothing(planted, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    result = cli(planted, "export", *arguments.split())
    assert (result.status, message in result.err, list(tmp_path.iterdir())) == (2, True, [])
