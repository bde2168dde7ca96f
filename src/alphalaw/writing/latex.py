"""A table as LaTeX that fits a one-column article and needs only booktabs."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from alphalaw.writing.tables import TableRows, cell_text, number_columns, printable

WIDTH = 38.5
"""In em at \\footnotesize: the narrowest that the text is in the article class, at 10, 11 or 12 pt."""
GAP = 0.8
"""Between columns, in em."""
NARROWEST_TEXT = 7.0
LINES = 36
"""A tabular cannot break across pages, so a long table is written as several of at most this many lines."""
LONGEST_CELL, LONGEST_HEADING = 400, 100
INTERVAL = re.compile(r"\[[-+.\d%]+, [-+.\d%]+\]")
FIGURE = re.compile(r"[-+–]?[\d.,%]*")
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
    | {"ß": r"\ss{}", "ø": r"\o{}", "ł": r"\l{}", "æ": r"\ae{}"}
)
ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


@dataclass(frozen=True)
class Column:
    cells: list[str]
    """The heading comes first."""
    is_number: bool
    natural: float
    least: float


def as_latex(names: Sequence[str], rows: TableRows, note: str = "") -> str:
    """Text wraps to fit. Columns that still do not fit go to a further tabular, which repeats those that name a row."""
    numeric = number_columns(names, rows)
    columns = [_column(name, [row[at] for row in rows], numeric[at]) for at, name in enumerate(names)]
    tabulars = [tabular for part in _parts(columns) for tabular in _tabulars(part)]
    notes = [r"\parbox{\linewidth}{\raggedright " + _wrapped(_spelt(note)) + "}"] if note else []
    body = "\n\\par\\medskip\\noindent\n".join(tabulars + notes)
    return f"{{\\footnotesize\\setlength{{\\tabcolsep}}{{{GAP / 2}em}}\\par\\noindent\n{body}\n\\par}}\n"


def _column(name: str, values: list[Any], is_number: bool) -> Column:
    texts = [f"{value:.3f}" if isinstance(value, float) else cell_text(value, "–") for value in values]
    cells = [_spelt(name, LONGEST_HEADING), *map(_spelt, texts)]
    natural = max(map(_width, cells))
    unbreakable = [piece for cell in cells for piece in _pieces(cell) if _is_figure(piece)]
    words = [word for cell in cells for word in re.findall(r"[^ _/-]+.?", cell)]
    least = max([0.0, *map(_width, unbreakable), *(min(_width(word), NARROWEST_TEXT) for word in words)])
    if natural > 3 * NARROWEST_TEXT:
        least = max(least, NARROWEST_TEXT * (2 if natural > 10 * NARROWEST_TEXT else 1))
    return Column(cells, is_number, natural, min(least, natural))


def _parts(columns: list[Column]) -> Iterator[list[Column]]:
    def fits(chosen: list[Column], width: float = WIDTH) -> bool:
        return sum(column.least + GAP for column in chosen) - GAP <= width

    if fits(columns):
        yield columns
        return
    keys: list[Column] = []
    for column in columns:
        is_named = keys and len(set(zip(*(key.cells for key in keys), strict=True))) == len(column.cells)
        if is_named or not fits([*keys, column], 0.6 * WIDTH):
            break
        keys += [column] if len(set(column.cells[1:])) > 1 else []
    part: list[Column] = []
    for column in columns:
        if part and not fits([*part, column]):
            yield part
            part = [key for key in keys if any(key is done for done in columns[: columns.index(column)])]
        part.append(column)
    yield part


def _tabulars(columns: list[Column]) -> Iterator[str]:
    room = WIDTH - GAP * (len(columns) - 1) - sum(column.least for column in columns)
    widths = [column.least for column in columns]
    # Columns that need little to stay on one line get it; the others share what is left.
    waiting = sorted(range(len(columns)), key=lambda at: columns[at].natural - columns[at].least)
    for place, at in enumerate(waiting):
        extra = min(columns[at].natural - columns[at].least, room / (len(waiting) - place))
        widths[at], room = widths[at] + extra, room - extra

    def line(row: int) -> str:
        return " & ".join(_cell(column, row, width) for column, width in zip(columns, widths, strict=True)) + r" \\"

    def height(row: int) -> int:
        ratios = (_width(column.cells[row]) / max(width, 1) for column, width in zip(columns, widths, strict=True))
        return max(1 if ratio <= 1 else math.ceil(1.3 * ratio) for ratio in ratios)

    pages: list[list[str]] = [[]]
    used = 0
    for row in range(1, len(columns[0].cells)):
        if used and height(0) + used + height(row) > LINES:
            pages, used = [*pages, []], 0
        pages[-1].append(line(row))
        used += height(row)
    kinds = "".join("r" if column.is_number else "l" for column in columns)
    opening = [rf"\begin{{tabular}}{{@{{}}{kinds}@{{}}}}", r"\toprule", line(0), r"\midrule"]
    return ("\n".join([*opening, *page, r"\bottomrule", r"\end{tabular}"]) for page in pages)


def _cell(column: Column, row: int, width: float) -> str:
    text = column.cells[row]
    if _width(text) <= width + 1e-9:
        # After a line break, a bracket or a star would be read as its argument.
        return "{}" * text.startswith(("[", "*")) + _escaped(text)
    side = r"\raggedleft" if column.is_number else r"\raggedright"
    return rf"\parbox[{'t' if row else 'b'}]{{{width:.2f}em}}{{{side}\strut {_wrapped(text, width)}\strut}}"


def _wrapped(text: str, width: float = WIDTH) -> str:
    """Figures stay whole. A word may break after punctuation, and anywhere if it is wider than its column."""

    def breakable(piece: str) -> str:
        if _is_figure(piece) and _width(piece) <= width + 1e-9:
            return rf"\mbox{{{_escaped(piece)}}}"
        parts = re.findall(r"[^_/-]+.?|.", piece)
        parts = [each for part in parts for each in (part if _width(part) > width + 1e-9 else [part])]
        return r"\allowbreak{}".join(map(_escaped, parts))

    return " ".join(map(breakable, _pieces(text)))


def _pieces(text: str) -> list[str]:
    return re.findall(rf"{INTERVAL.pattern}(?!\S)|\S+", text)


def _is_figure(piece: str) -> bool:
    return len(piece) < 24 and bool(INTERVAL.fullmatch(piece) or FIGURE.fullmatch(piece))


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


def _width(text: str) -> float:
    """In em; never less than it takes in Computer Modern."""
    classes = (
        (r"[ .,:;'!()\[\]iljf]", 0.36),
        (r"[\dacegorstz/*$–]", 0.54),
        (r"[bdhknpquvxy_?{}\\]", 0.6),
        (r"[^MW—…]", 0.9),
    )
    total = 0.0
    for pattern, width in classes:
        text, count = re.subn(pattern, "", text)
        total += count * width
    return total + 1.3 * len(text)
