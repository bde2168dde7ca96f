"""A table as LaTeX that fits a one-column article and needs only booktabs."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from alphalaw.report.writing.tables import TableRows, cell_text, printable

LINE_LENGTH = 72
"""How many digits fit across the article class at \\footnotesize, at 10, 11 or 12 pt."""
PAGE_LINES = 40
"""What a float holds beside its caption. A tabular cannot break across pages, so a longer one becomes several."""
GAP, NARROWEST_TEXT, LONGEST_CELL, LONGEST_HEADING = 1.6, 15, 400, 100
WITHIN_A_NUMBER = re.compile(r"(?<=[\d%],) (?=[-+.\d%]+\])|(?<=\d) (?=of \d)|(?<=\d of) (?=\d)")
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
    | {"\xa0": "~", "ß": r"\ss{}", "ø": r"\o{}", "ł": r"\l{}", "æ": r"\ae{}"}
)
ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


def as_latex(names: Sequence[str], rows: TableRows, note: str = "") -> str:
    return "".join(latex_parts(names, rows, note))


def latex_parts(names: Sequence[str], rows: TableRows, note: str = "", headings: Sequence[str] = ()) -> list[str]:
    """Tabulars that each fit a float. Text wraps; columns that still do not fit go to a further tabular.

    `headings` has the heading that each row stands under.
    """
    header = [_spelt(name, LONGEST_HEADING) for name in names]
    cells = [[_spelt(_shown(value)) for value in row] for row in rows]
    tabulars = [
        tabular
        for widths in _column_sets(header, cells)
        for tabular in _tabulars(widths, header, cells, headings or [""] * len(rows))
    ]
    parts = []
    for place, tabular in enumerate(tabulars, 1):
        words = f"{note} Part {place} of {len(tabulars)}." if note and len(tabulars) > 1 else note
        below = "\n\\par\\smallskip\\noindent" + _box(_spelt(words, 2 * LONGEST_CELL), LINE_LENGTH) if note else ""
        parts.append(
            f"{{\\footnotesize\\setlength{{\\tabcolsep}}{{0.35em}}\\par\\noindent\n{tabular}{below}\\par\\medskip}}\n"
        )
    return parts


def _shown(value: Any) -> str:
    return f"{value:.3f}" if isinstance(value, float) else cell_text(value, "–")


def _length(text: str) -> float:
    """In digits, erring on the long side."""
    return (
        len(text)
        + 0.9 * len(re.findall(r"[A-Zmw#%&+<=>@]|[^ -~\xa0]|(?<!\w)-", text))
        - 0.35 * len(re.findall(r"[ \xa0.,\[\]]", text))
    )


def _column_sets(header: list[str], cells: list[list[str]]) -> Iterator[dict[int, float]]:
    """The width of each column in each tabular. The first column that tells rows apart is repeated in all of them."""
    columns = [{row[at] for row in cells} for at in range(len(header))]
    widest = [max(map(_length, [*texts, *name.split(), "0"])) for name, texts in zip(header, columns, strict=True)]
    words = ([*name.split(), *" ".join(texts).split(" ")] for name, texts in zip(header, columns, strict=True))
    least = [min(max(map(_length, [*each, "0"])), NARROWEST_TEXT) for each in words]
    # A long text would make a narrow column taller than a page.
    least = [max(width, min(whole / 8, LINE_LENGTH / 2 - GAP)) for width, whole in zip(least, widest, strict=True)]
    naming = [at for at, texts in enumerate(columns) if len(texts) > 1][:1]
    sets: list[list[int]] = [[]]
    for at in range(len(header)):
        if sum(least[each] + GAP for each in (*sets[-1], at)) > LINE_LENGTH + GAP:
            sets.append([each for each in naming if each < at])
        sets[-1].append(at)
    for chosen in sets:
        spare = LINE_LENGTH + GAP - sum(least[at] + GAP for at in chosen)
        wanted = sum(widest[at] - least[at] for at in chosen)
        yield {at: least[at] + (widest[at] - least[at]) * min(1, spare / (wanted or 1)) for at in chosen}


def _tabulars(
    widths: dict[int, float], header: list[str], cells: list[list[str]], headings: Sequence[str]
) -> Iterator[str]:
    def line(row: list[str], side: str = "t") -> tuple[str, int]:
        """With its height."""
        heights = (
            len(textwrap.wrap(row[at], max(1, int(width * len(row[at]) / (_length(row[at]) or 1)))))
            for at, width in widths.items()
        )
        texts = (
            _box(row[at], width, side) if _length(row[at]) > width else _escaped(row[at])
            for at, width in widths.items()
        )
        # After a line break, a bracket or a star would be read as its argument.
        return re.sub(r"^(?=[\[*])", "{}", " & ".join(texts)) + r" \\", max(1, *heights)

    top, top_height = line(header, "b")
    pages: list[list[str]] = [[]]
    used, above, lines = top_height, "", list(zip(map(line, cells), headings, strict=True))
    for (text, height), heading in lines:
        # The rows under one heading stay together where they can.
        needed = height if heading == above else 2 + sum(each for (_, each), other in lines if other == heading)
        if pages[-1] and used + needed > PAGE_LINES:
            pages.append([])
            used, above = top_height, ""
        if heading != above:
            title = _box(_spelt(heading, LONGEST_HEADING), min(LINE_LENGTH, 1.1 * _length(heading)))
            pages[-1].append(rf"\addlinespace\multicolumn{{{len(widths)}}}{{@{{}}l@{{}}}}{{\itshape {title}}} \\")
        pages[-1].append(text)
        used, above = used + height + 2 * (heading != above), heading
    for page in pages:
        opening = rf"\begin{{tabular}}{{@{{}}{'l' * len(widths)}@{{}}}}"
        yield "\n".join([opening, r"\toprule", top, r"\midrule", *page, r"\bottomrule", r"\end{tabular}"])


def _box(text: str, width: float, side: str = "t") -> str:
    """A paragraph. A word that is too long for it may break after a hyphen, and if need be anywhere."""

    def breakable(word: str) -> str:
        pieces = re.split(r"(?<=[-_/])(?=.)", word) if _length(word) > width else [word]
        parts = (
            textwrap.wrap(piece, max(1, int(width / 2))) if _length(piece) > width else [piece] for piece in pieces
        )
        return r"\allowbreak{}".join(_escaped(part) for each in parts for part in each)

    words = " ".join(map(breakable, text.split(" ")))
    return rf"\parbox[{side}]{{{width / LINE_LENGTH:.3f}\linewidth}}{{\raggedright\strut {words}\strut}}"


def _spelt(text: str, longest: int = LONGEST_CELL) -> str:
    """One line, in which a character that pdfLaTeX cannot set is given by its code."""

    def known(character: str) -> str:
        base, *marks = list(unicodedata.normalize("NFD", character))
        is_accented = base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in ACCENTS
        return character if character.isascii() or character in SYMBOLS or is_accented else f"U+{ord(character):04X}"

    spelt = "".join(map(known, printable(" ".join(unicodedata.normalize("NFC", text).split()))))
    return WITHIN_A_NUMBER.sub("\xa0", spelt if len(spelt) <= longest else spelt[:longest] + "…")


def _escaped(text: str) -> str:
    def escaped(character: str) -> str:
        if character.isascii() or character in SYMBOLS:
            return SYMBOLS.get(character, character)
        base, mark = list(unicodedata.normalize("NFD", character))
        return f"\\{ACCENTS[mark]}{{{base}}}"

    return "".join(map(escaped, re.sub(r"(?<![\w.-])-(?=\d)", "−", text)))
