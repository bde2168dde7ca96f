"""Tables and figures for a paper."""

import csv
import re
import shutil
import subprocess

import duckdb
import pytest

from alphalaw import Results
from alphalaw.report.table_formats.latex import as_latex
from alphalaw.report.table_formats.text import as_markdown
from alphalaw.workspace import Workspace
from harness import cli, one

pytestmark = pytest.mark.xdist_group("planted")
AWKWARD = [
    "\x00\x1b[2J\x7f",
    "[1] *",
    r"\input{x} 100% $a_b^c ~#&",
    "Zoë’s 中文 😀 α≥β",
    "W" * 90,
    "m@" * 300,
    "a b " * 200,
    "[., ]" * 60,
    "%" * 40 + "W" * 40,
]


def compiled(folder, tables, size="10pt"):
    """pdfLaTeX's log of a one-column article that has these tables and only booktabs."""
    if not shutil.which("pdflatex"):
        pytest.skip("there is no pdflatex on PATH")
    body = "\n\n".join(tables)
    preamble = rf"\documentclass[{size}]{{article}}\usepackage{{booktabs}}"
    (folder / "paper.tex").write_text(f"{preamble}\\begin{{document}}\nText.\n{body}\n\\end{{document}}\n")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
    return done.stdout


def test_every_exported_table_compiles_with_no_overfull_box(planted, tmp_path):
    paths = cli(planted, "export", "--format", "latex", "--study", "alone", "--output", tmp_path).out.split()
    assert len(paths) > 12
    assert "Overfull" not in compiled(tmp_path, [rf"\input{{{path}}}" for path in paths])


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
    assert not re.search("Overfull|too large", compiled(tmp_path, floats, size))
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


@pytest.mark.parametrize("size", ["10pt", "12pt"])
def test_awkward_text_fits_too_and_nothing_is_raw(tmp_path, size):
    wide = as_latex(
        AWKWARD * 2, [AWKWARD * 2, [None, 1e300, -0.5, 10**30, [0.25] * 16, True, "", "|", "-1"] * 2], AWKWARD[4]
    )
    long = as_latex(["id", "text"], [[row, AWKWARD[row % len(AWKWARD)]] for row in range(60)])
    assert re.fullmatch(r"[\n -~]+", wide + long)
    assert "Overfull" not in compiled(tmp_path, [wide, long], size)


def test_every_character_compiles_as_itself_or_as_its_code(tmp_path):
    every = "".join(map(chr, [*range(0x21, 0x500), *range(0x2010, 0x2300)]))
    text = as_latex(["text"], [[every[at : at + 8]] for at in range(0, len(every), 8)])
    assert "Overfull" not in compiled(tmp_path, [text])
    assert all(each in text for each in (r"\"e", r"\alpha", "U+0416"))


def test_a_query_with_no_rows_gives_its_header():
    assert re.search(r"toprule\s+a & b \\\\\s+\\midrule\s+\\bottomrule", as_latex(["a", "b"], []))


def test_a_table_that_is_split_keeps_every_value_and_repeats_what_names_a_row():
    rows = [["study", f"model{row}", *(1000 * row + column for column in range(100, 130))] for row in (1, 2)]
    text = as_latex(["study", "model", *(f"column_{at}" for at in range(30))], rows)
    assert [int(value) for value in sorted(re.findall(r"\b\d{4}\b", text))] == [*rows[0][2:], *rows[1][2:]]
    assert text.count("model2") == text.count(r"\begin{tabular}") > 2


def test_four_estimates_with_intervals_stay_in_one_table_and_no_interval_is_broken():
    text = as_latex(["Model", *"abcd"], [["gpt-5.2-mini", *["0.03 [-0.35, 0.41]"] * 4]])
    assert (text.count("toprule"), text.count("[$-$0.35,~0.41]")) == (1, 4)


def test_three_rates_and_a_gain_stay_in_one_table_beside_a_name_in_capitals():
    rate = "22% [13%, 35%], 13 of 59"
    row = ["SmolLM2-360M-Instruct", rate, rate, "+27.1 [+11.8, +42.4]", "65% [60%, 71%]"]
    assert as_latex(["Model", "Right before", "Right afterwards", "Gain", "Trusts it as"], [row]).count("toprule") == 1


def test_a_single_row_that_is_split_keeps_its_name():
    text = as_latex(["model", *(f"column_{at}" for at in range(30))], [["mine", *range(30)]])
    assert text.count("mine") == text.count("toprule") > 1


def test_a_headline_table_is_ready_to_paste(planted, tmp_path):
    for ending in ("md", "tex"):
        result = cli(planted, "export", "headline_ranking", "--output", path := tmp_path / "new" / f"table.{ending}")
        assert (result.status, result.out) == (0, f"{path}\n")
        row = one(planted, "from scorecard where study = 'six' and model = 'parrot' and condition = 'varied'")
        unwrapped = path.read_text().replace("~", " ").replace(r"}\hbox{\strut", "")
        assert f"{row.distance:.2f} [{row.ci_low:.2f}, {row.ci_high:.2f}]" in unwrapped
        assert all(words in path.read_text() for words in ("distance from Bayes", "Simulated", "items", "varied"))


def test_a_query_sees_the_chosen_study(planted, tmp_path):
    query = "select model, count(*) as n from quality group by model"
    cli(planted, "export", "--query", query, "--study", "alone", "--output", tmp_path / "q.md")
    assert (tmp_path / "q.md").read_text() == "| model | n |\n| --- | ---: |\n| parrot | 4 |\n"
    assert r"parrot & 8 \\" in cli(planted, "sql", query, "--format", "latex").out


def test_markdown_keeps_text_as_text():
    assert as_markdown(["a|b"], [["<img>\n[x](y) *z*"]]).splitlines()[::2] == [
        r"| a\|b |",
        r"| \<img\> [x]\(y) \*z\* |",
    ]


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
        ("flows --output t.svg", "can hold one"),
        ("headline_alpha --format latex", "has no table 'headline_alpha'"),
        ("--query nonsense", "nonsense"),
    ],
)
def test_mistakes_are_named_and_write_nothing(planted, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    result = cli(planted, "export", *arguments.split())
    assert (result.status, message in result.err, list(tmp_path.iterdir())) == (2, True, [])
