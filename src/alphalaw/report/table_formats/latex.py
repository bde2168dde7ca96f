"""A table as LaTeX that fits a one-column article and needs only booktabs."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any

from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from alphalaw.redaction import escape_control_characters
from alphalaw.report.table_formats.text import TableRows, cell_text

STYLE = r"\footnotesize\frenchspacing\setlength{\tabcolsep}{0.35em}\par\noindent"
LINE_LENGTH, GAP = 76.5, 1.5
"""In widths of a digit: the text of an article at 10, 11 or 12 pt, and the space between two columns."""
PAGE_LINES = 40
"""What a float holds beside its caption. A tabular cannot break across pages, so a longer one becomes several."""
WRAP_LENGTHS = (60, 44, 32, 26, 22, 19, 16, 14)
"""A table's cells are wrapped at the first of these numbers of characters at which it fits."""
LONGEST_CELL, LONGEST_HEADING, LONGEST_WORD = 400, 100, 32
NUMBER = re.compile(rf"[\d.,+−%()\[\]\xa0]{{,{LONGEST_WORD}}}")
WITHIN_A_NUMBER = re.compile(r"(?<=[\d%],) (?=[+−.\d%]+\])|(?<=\d) (?=of \d)|(?<=\d of) (?=\d)")
NEEDS_A_PACKAGE = re.compile(r"[ÐðÞþĄąĐđĘęĦħĮįĿŀŉŊŋŦŧŰűŲų]|[^ -~À-žΑ-ΡΣ-Ωα-ω−–—’\u2018“”±≥≤·→²]")
"""Every character except ASCII, Greek, most accented letters and the symbols of our own tables."""
OWN_SPELLINGS = {ord("|"): "$|$", ord("−"): "$-$", ord("·"): r"$\cdot$"}
ENCODER = UnicodeToLatexEncoder(conversion_rules=[UnicodeToLatexConversionRule(RULE_DICT, OWN_SPELLINGS), "defaults"])
Lines = list[str]


def as_latex(names: Sequence[str], rows: TableRows, note: str = "") -> str:
    return "".join(latex_parts(names, rows, note))


def latex_parts(names: Sequence[str], rows: TableRows, note: str = "", headings: Sequence[str] = ()) -> list[str]:
    """Tabulars that each fit a float. `headings` has the heading that each row stands under."""
    columns = [[_plain(name, LONGEST_HEADING), *(_plain(row[at]) for row in rows)] for at, name in enumerate(names)]
    tabulars = [each for chosen in _column_sets(columns) for each in _tabulars(chosen, headings or [""] * len(rows))]
    parts = []
    for place, tabular in enumerate(tabulars, 1):
        words = f"{note} Part {place} of {len(tabulars)}." if note and len(tabulars) > 1 else note
        # LaTeX wraps the note itself, but cannot break a long word.
        lines = textwrap.wrap(_plain(words, 2 * LONGEST_CELL), LONGEST_WORD, break_on_hyphens=False)
        below = "\\par\\smallskip\\raggedright\n" + ENCODER.unicode_to_latex(" ".join(lines)) if note else ""
        parts.append(f"{{{STYLE}\n{tabular}{below}\\par\\medskip}}\n")
    return parts


def _column_sets(columns: list[list[str]]) -> Iterator[list[list[Lines]]]:
    """The wrapped columns of each tabular. The first one that tells rows apart is repeated in all of them."""
    least = [_width(_wrapped(column, min(WRAP_LENGTHS))) for column in columns]
    naming = [at for at, column in enumerate(columns) if len(set(column[1:])) > 1][:1] or [0]
    sets: list[list[int]] = [[]]
    for at in range(len(columns)):
        room = LINE_LENGTH - least[at]
        if sum(least[each] for each in sets[-1]) > room:
            sets.append([each for each in naming if each < at and least[each] <= room])
        sets[-1].append(at)
    for chosen in sets:
        tries = ([_wrapped(columns[at], length) for at in chosen] for length in WRAP_LENGTHS)
        yield next(each for each in tries if sum(map(_width, each)) <= LINE_LENGTH)


def _wrapped(column: list[str], length: int) -> list[Lines]:
    """Each text of a column as lines. The first is its name, which wraps to the width of the cells under it."""
    cells = [_lines(text, length) for text in column[1:]]
    longest = max(map(len, chain(["-"], column[0].split(), *cells)))
    return [_lines(column[0], min(longest, length)), *cells]


def _lines(text: str, length: int) -> Lines:
    """A number or an interval stays whole. The tabs mark where a name may break."""
    if len(text) <= (length := max(length, *map(len, NUMBER.findall(text)))):
        return [text]
    marked = re.sub(r"(?<=\w[-_/])", "\t", text)
    lines = textwrap.wrap(marked, length, expand_tabs=False, replace_whitespace=False)
    return [line.replace("\t", "") for line in lines]


def _width(column: list[Lines]) -> float:
    """In digits, with the gap after it."""
    return GAP + max(sum(map(_character_width, line.replace("\xa0", " "))) for line in set(chain(*column)))


@cache
def _character_width(character: str) -> float:
    """From matplotlib's copy of LaTeX's default font. What is set in another font is at most two digits wide."""
    from matplotlib import ft2font, get_data_path

    if not re.fullmatch(r"[A-Za-z\d ,.:;%()\[\]+/-]", character):
        return 2
    font = ft2font.FT2Font(f"{get_data_path()}/fonts/ttf/cmr10.ttf")
    font.set_size(10, 72)
    return font.load_char(ord(character)).linearHoriAdvance / font.load_char(ord("0")).linearHoriAdvance


def _tabulars(columns: list[list[Lines]], headings: Sequence[str]) -> Iterator[str]:
    import pandas as pd

    header, *rows = zip(*columns, strict=True)
    for page in _pages(rows, headings, PAGE_LINES - max(map(len, header))):
        frame = pd.DataFrame(page, columns=list(map(_stacked, header)))
        yield frame.to_latex(index=False, column_format=f"@{{}}{'l' * len(columns)}@{{}}")


def _pages(rows: list[tuple[Lines, ...]], headings: Sequence[str], height: int) -> Iterator[list[list[str]]]:
    """The rows under one heading stay together where they can. Where they cannot, it is repeated."""
    page: list[list[str]] = []
    used, above, heights = 0, "", [max(map(len, row)) for row in rows]
    for row, own, heading in zip(rows, heights, headings, strict=True):
        together = (each for each, other in zip(heights, headings, strict=True) if other == heading)
        if page and used + (own if heading == above else 2 + sum(together)) > height:
            yield page
            page, used, above = [], 0, ""
        if heading != above:
            title = _stacked(_lines(_plain(heading, LONGEST_HEADING), max(WRAP_LENGTHS)))
            page.append([rf"\addlinespace\rlap{{\itshape {title}}}", *[""] * len(row[1:])])
        page.append(list(map(_stacked, row)))
        used, above = used + own + 2 * (heading != above), heading
    yield page


def _plain(value: Any, longest: int = LONGEST_CELL) -> str:
    """One line, in which a character that pdfLaTeX cannot set is given by its code."""
    text = f"{value:.3f}" if isinstance(value, float) else cell_text(value, "–")
    text = escape_control_characters(" ".join(unicodedata.normalize("NFC", text).replace("…", "...").split()))
    text = re.sub(r"(?<![\w.-])-(?=\d)", "−", NEEDS_A_PACKAGE.sub(lambda found: f"U+{ord(found[0]):04X}", text))
    return WITHIN_A_NUMBER.sub("\xa0", text if len(text) <= longest else text[:longest] + "...")


def _stacked(lines: Lines) -> str:
    """One cell as LaTeX, with its lines under each other."""
    if lines[1:]:
        return r"\vtop{" + "".join(rf"\hbox{{\strut {ENCODER.unicode_to_latex(line)}}}" for line in lines) + "}"
    # After a line break, a bracket or a star would be read as its argument.
    return re.sub(r"^(?=[\[*])", "{}", ENCODER.unicode_to_latex(lines[0]))
