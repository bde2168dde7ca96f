"""A table as LaTeX that fits a one-column article and needs only booktabs."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from alphalaw.report.writing.tables import TableRows, cell_text, number_columns, printable

LINE_LENGTH = 71
"""How many digits fit across the article class at \\footnotesize, at 10, 11 or 12 pt."""
PAGE_LINES = 36
"""A tabular cannot break across pages, so a long table is written as several."""
WRAP_LENGTHS = (60, 40, 30, 24, 20, 15)
"""In characters. The longest that needs the fewest tabulars is used."""
SPACE_IN_INTERVAL = re.compile(r"(?<=[\d%],) (?=[-+.\d%]+\])")
WIDE = re.compile(r"[A-Zmw#%&+<=>@]|[^ -~\xa0]|(?<!\w)-")
NARROW = re.compile(r"[ \xa0.,:;()\[\]ijlft]")
LONGEST_CELL, LONGEST_HEADING = 400, 100
SYMBOLS = (
    {special: "\\" + special for special in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': "''", "`": "{`}"}
    | {
        "<": "$<$",
        ">": "$>$",
        "|": "$|$",
        "−": "$-$",
        "–": "--",
        "—": "---",
        "’": "'",
        "\u2018": "{`}",
        "“": "``",
        "”": "''",
    }
    | {"×": r"$\times$", "±": r"$\pm$", "≥": r"$\geq$", "≤": r"$\leq$", "·": r"$\cdot$", "→": r"$\to$", "²": "$^2$"}
    | {"α": r"$\alpha$", "β": r"$\beta$", "τ": r"$\tau$", "Δ": r"$\Delta$", "…": r"\dots{}"}
    | {"\xa0": " ", "ß": r"\ss{}", "ø": r"\o{}", "ł": r"\l{}", "æ": r"\ae{}"}
)
ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


class WrappedColumn(NamedTuple):
    heading: list[str]
    cells: list[tuple[str, ...]]
    """The lines of each."""
    width: float
    """Roughly, in digits, with the gap to the next column."""
    side: str


def as_latex(names: Sequence[str], rows: TableRows, note: str = "") -> str:
    """Text wraps to fit. Columns that still do not fit go to a further tabular, which repeats those that name a row."""
    texts = [[_spelt(_shown(row[at])) for row in rows] for at in range(len(names))]
    given = list(zip(names, texts, number_columns(names, rows), strict=True))
    layouts = [list(_groups([_wrapped(*column, length) for column in given])) for length in WRAP_LENGTHS]
    best = min(layouts, key=lambda groups: (max(map(_width, groups)) > LINE_LENGTH, len(groups)))
    parts = [tabular for group in best for tabular in _tabulars(group)]
    if note:
        words = [r"\allowbreak{}".join(map(_escaped, textwrap.wrap(word, 30))) for word in _spelt(note).split()]
        parts.append(r"\parbox{\linewidth}{\raggedright " + " ".join(words) + "}")
    body = "\n\\par\\medskip\\noindent\n".join(parts)
    return f"{{\\footnotesize\\setlength{{\\tabcolsep}}{{0.4em}}\\par\\noindent\n{body}\n\\par}}\n"


def _shown(value: Any) -> str:
    return f"{value:.3f}" if isinstance(value, float) else cell_text(value, "–")


def _wrapped(name: str, texts: list[str], is_number: bool, length: int) -> WrappedColumn:
    wrapped = {text: tuple(textwrap.wrap(SPACE_IN_INTERVAL.sub("\xa0", text), length)) for text in set(texts)}
    lines = [line for cell in wrapped.values() for line in cell]
    heading = textwrap.wrap(_spelt(name, LONGEST_HEADING), max([length * 2 // 3, *map(len, lines)]))
    widths = (len(line) + 0.9 * len(WIDE.findall(line)) - 0.3 * len(NARROW.findall(line)) for line in heading + lines)
    return WrappedColumn(
        heading, [wrapped[text] for text in texts], 1.5 + max(widths, default=0), "r" if is_number else "l"
    )


def _width(columns: list[WrappedColumn]) -> float:
    return sum(column.width for column in columns)


def _groups(columns: list[WrappedColumn]) -> Iterator[list[WrappedColumn]]:
    """The columns of each tabular. The first ones that tell the rows apart are repeated in all."""
    naming: list[WrappedColumn] = []
    group: list[WrappedColumn] = []
    for column in columns:
        if group and _width([*group, column]) > LINE_LENGTH:
            yield group
            group = list(naming)
        group.append(column)
        if _width([*naming, column]) <= LINE_LENGTH / 2 and _n_distinct([*naming, column]) > _n_distinct(naming):
            naming.append(column)
    yield group


def _n_distinct(columns: list[WrappedColumn]) -> int:
    return len(set(zip(*(column.cells for column in columns), strict=True))) or 1


def _tabulars(columns: list[WrappedColumn]) -> Iterator[str]:
    import pandas as pd

    tallest = max([1, *(len(cell) for column in columns for cell in column.cells)])
    rows_a_page = max((PAGE_LINES - max(len(column.heading) for column in columns)) // tallest, 1)
    cells = [[_stacked(cell, column.side, "t") for cell in column.cells] for column in columns]
    frame = pd.DataFrame(cells, index=[_stacked(column.heading, column.side, "b") for column in columns]).T
    column_format = "@{}" + "".join(column.side for column in columns) + "@{}"
    for start in range(0, len(frame) or 1, rows_a_page):
        page = frame.iloc[start : start + rows_a_page]
        yield page.to_latex(index=False, escape=False, column_format=column_format).rstrip()


def _stacked(lines: Sequence[str], side: str, baseline: str) -> str:
    # After a line break, a bracket or a star would be read as its argument.
    text = r"\\".join("{}" * line.startswith(("[", "*")) + _escaped(line) for line in lines)
    return rf"\begin{{tabular}}[{baseline}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}" if lines[1:] else text


def _spelt(text: str, longest: int = LONGEST_CELL) -> str:
    """One line, in which a character that pdfLaTeX cannot set is given by its code."""

    def known(character: str) -> str:
        base, *marks = list(unicodedata.normalize("NFD", character))
        is_accented = base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in ACCENTS
        return character if character.isascii() or character in SYMBOLS or is_accented else f"U+{ord(character):04X}"

    spelt = "".join(map(known, printable(" ".join(unicodedata.normalize("NFC", text).split()))))
    return spelt if len(spelt) <= longest else spelt[:longest] + "…"


def _escaped(text: str) -> str:
    def escaped(character: str) -> str:
        if character.isascii() or character in SYMBOLS:
            return SYMBOLS.get(character, character)
        base, mark = list(unicodedata.normalize("NFD", character))
        return f"\\{ACCENTS[mark]}{{{base}}}"

    return "".join(map(escaped, re.sub(r"(?<![\w.-])-(?=\d)", "−", text)))
