"""Any table fits a page in LaTeX, and its text stays text in LaTeX and in Markdown."""

import re

import pytest

from alphalaw.report.table_formats.latex import as_latex
from alphalaw.report.table_formats.text import as_markdown
from pdflatex import compile_tables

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


@pytest.mark.parametrize("size", ["10pt", "12pt"])
def test_awkward_text_fits_too_and_nothing_is_raw(tmp_path, size):
    wide = as_latex(
        AWKWARD * 2, [AWKWARD * 2, [None, 1e300, -0.5, 10**30, [0.25] * 16, True, "", "|", "-1"] * 2], AWKWARD[4]
    )
    long = as_latex(["id", "text"], [[row, AWKWARD[row % len(AWKWARD)]] for row in range(60)])
    assert re.fullmatch(r"[\n -~]+", wide + long)
    assert "Overfull" not in compile_tables(tmp_path, [wide, long], size)


def test_every_character_compiles_as_itself_or_as_its_code(tmp_path):
    every = "".join(map(chr, [*range(0x21, 0x500), *range(0x2010, 0x2300)]))
    text = as_latex(["text"], [[every[at : at + 8]] for at in range(0, len(every), 8)])
    assert "Overfull" not in compile_tables(tmp_path, [text])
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


def test_markdown_keeps_text_as_text():
    assert as_markdown(["a|b"], [["<img>\n[x](y) *z*"]]).splitlines()[::2] == [
        r"| a\|b |",
        r"| \<img\> [x]\(y) \*z\* |",
    ]
