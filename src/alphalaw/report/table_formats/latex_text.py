"""Clean, wrap, measure and escape the text of a LaTeX table's cells. `latex` lays the table out.

The output is pure ASCII, and compiles with pdfLaTeX and no package for fonts or symbols.
"""

import re
import textwrap
import unicodedata
from functools import cache
from typing import Any

from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from alphalaw.redaction import escape_control_characters
from alphalaw.report.numbers import MISSING
from alphalaw.report.table_formats.text import value_text

Lines = list[str]
"""The lines of one wrapped cell."""

NO_BREAK_SPACE = "\xa0"
MAX_WORD_CHARACTERS = 32
WIDEST_CHARACTER = 2
"""No character is wider than this many digits."""
NUMBER = re.compile(rf"[\d.,+−%()\[\]{NO_BREAK_SPACE}]{{,{MAX_WORD_CHARACTERS}}}")
"""A number or an interval that must not be broken over lines, such as `[−0.35, 0.41]` with a no-break space."""
SPACE_WITHIN_NUMBER = re.compile(
    r"""
    (?<=[\d%],) [ ] (?=[+−.\d%]+\])     # Between the ends of an interval, as in [0.1, 0.4]
    | (?<=\d) [ ] (?=of[ ]\d)           # Before "of" in 2 of 12
    | (?<=\d[ ]of) [ ] (?=\d)           # After "of" in 2 of 12
    """,
    re.VERBOSE,
)
MINUS_SIGN = re.compile(r"(?<![\w.-])-(?=\d)")
"""A hyphen that starts a negative number, as in `-0.5` but not in `gpt-5`."""
UNSUPPORTED_CHARACTER = re.compile(
    r"""
    [ÐðÞþĄąĐđĘęĦħĮįĿŀŉŊŋŦŧŰűŲų]                   # The few accented letters that need a package
    | [^ -~À-žΑ-ΡΣ-Ωα-ω−–—’\u2018“”±≥≤·→↓²]     # All but ASCII, accented and Greek letters, and our tables' symbols
    """,
    re.VERBOSE,
)
IN_TEXT_FONT = re.compile(r"[A-Za-z\d ,.:;%()\[\]+/-]")
"""The characters that LaTeX sets in its text font, whose widths can therefore be looked up."""
PLAIN_EQUIVALENTS = str.maketrans({"…": "...", "₀": "0", "₁": "1"})
MATH_SYMBOLS = {ord("|"): "$|$", ord("−"): "$-$", ord("·"): r"$\cdot$"}
ENCODER = UnicodeToLatexEncoder(conversion_rules=[UnicodeToLatexConversionRule(RULE_DICT, MATH_SYMBOLS), "defaults"])


def clean_text(value: Any, max_characters: int) -> str:
    """Return a value as one line of text. A character that pdfLaTeX cannot set becomes its code, such as U+4E2D."""
    text = f"{value:.3f}" if isinstance(value, float) else value_text(value, MISSING)
    text = unicodedata.normalize("NFC", text).translate(PLAIN_EQUIVALENTS)
    text = escape_control_characters(" ".join(text.split()))
    text = UNSUPPORTED_CHARACTER.sub(lambda match: f"U+{ord(match[0]):04X}", text)
    text = MINUS_SIGN.sub("−", text)
    if len(text) > max_characters:
        text = text[:max_characters] + "..."
    return SPACE_WITHIN_NUMBER.sub(NO_BREAK_SPACE, text)


def wrap_text(text: str, max_characters: int) -> Lines:
    """Return cleaned text as lines. A name may break after a hyphen, an underscore or a slash, but no number breaks."""
    max_characters = max(max_characters, *map(len, NUMBER.findall(text)))
    if len(text) <= max_characters:
        return [text]
    # textwrap breaks only at white space, so a tab marks each other allowed break, and is removed afterwards.
    marked = re.sub(r"(?<=\w[-_/])", "\t", text)
    lines = textwrap.wrap(marked, max_characters, expand_tabs=False, replace_whitespace=False)
    return [line.replace("\t", "") for line in lines]


def measure_text(line: str) -> float:
    """Return the width of a line in LaTeX's default font, in widths of a digit."""
    return sum(map(_measure_character, line.replace(NO_BREAK_SPACE, " ")))


@cache
def _measure_character(character: str) -> float:
    """Return a character's width from matplotlib's copy of Computer Modern, which is LaTeX's default font."""
    from matplotlib import ft2font, get_data_path

    if not IN_TEXT_FONT.fullmatch(character):
        return WIDEST_CHARACTER
    font = ft2font.FT2Font(f"{get_data_path()}/fonts/ttf/cmr10.ttf")
    font.set_size(10, 72)
    return font.load_char(ord(character)).linearHoriAdvance / font.load_char(ord("0")).linearHoriAdvance


def encode_paragraph(text: str) -> str:
    """Return cleaned text as LaTeX. LaTeX wraps a paragraph itself, so only a very long word is broken here."""
    pieces = textwrap.wrap(text, MAX_WORD_CHARACTERS, break_on_hyphens=False)
    return str(ENCODER.unicode_to_latex(" ".join(pieces)))


def encode_cell(lines: Lines) -> str:
    """Return one cell as LaTeX, with its lines under each other."""
    encoded_lines: list[str] = [ENCODER.unicode_to_latex(line) for line in lines]
    if len(encoded_lines) > 1:
        # This stacks the lines, and aligns the first with the rest of the row.
        return r"\vtop{" + "".join(rf"\hbox{{\strut {line}}}" for line in encoded_lines) + "}"
    # At the start of a row, a bracket or a star would be read as an argument of the line break before it.
    return "{}" + encoded_lines[0] if encoded_lines[0].startswith(("[", "*")) else encoded_lines[0]
