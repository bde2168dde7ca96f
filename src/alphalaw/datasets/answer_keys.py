"""What a row's answer means: which option it names, or the open answer inside it."""

import re
from string import ascii_lowercase as LETTERS

from alphalaw.datasets.answer_text import WORD, final_answer, normalise_answer
from alphalaw.datasets.columns import ProblemDraft, Skip, Unusable
from alphalaw.tabular.cells import as_text
from alphalaw.tabular.rows import FileRow

ANSWER_KINDS = ("letter", "text", "index0", "index1")
MAX_ANSWER_CHARACTERS = 500
OPTION_LABEL = re.compile(r"(?i:option\s+|choice\s+)?\(?\s*([A-Za-z]|\d\d?)\s*[).]?")
WHOLE = re.compile(r"(-?\d{1,9})(?:[.,]0+)?")
WITH_COMMA = re.compile(
    r"(?P<sign>[-+−]?[$€£]? ?)(?P<whole>[\d.]*\d|\d{1,3}(?:[\s'’]\d{3})+),(?P<decimals>\d+)"
    r"(?P<end>(?:[eE][-+]?\d+)?\s*%?|(?P<unit>\s*[$€£]|\s[A-Za-zµ°][\w/²³]{0,4}))"
)
"""One number with one comma in it, and perhaps a currency or a unit."""
SAY_WHICH = "say how answers are given with --answer-is letter, text, index0 or index1"


def whole_number(key: str) -> int | None:
    return int(match[1]) if key[-1:].isdigit() and (match := WHOLE.fullmatch(key)) else None


def by_label(key: str, draft: ProblemDraft) -> list[str]:
    """The option that has this label in the file, or this letter by its place."""
    if not (match := OPTION_LABEL.fullmatch(normalise_answer(key))):
        return []
    label = match[1].lower()
    if label in draft.labels:
        return [draft.options[draft.labels.index(label)]]
    has_own_letters = any(map(str.isalpha, draft.labels))
    return [] if label.isdigit() or has_own_letters else draft.options[LETTERS.index(label) :][:1]


def options_with_text(key: str, options: list[str]) -> list[str]:
    """Return the options that have this text: exactly, or else but for case, or else once both are normalised."""
    if key in options:
        return [key]
    if same_letters := [option for option in options if option.casefold() == key.casefold()]:
        return same_letters
    return [option for option in options if normalise_answer(option).casefold() == normalise_answer(key).casefold()]


def by_index(row: FileRow, key: str, options: list[str], answer_is: str) -> str:
    first, number = int(answer_is[-1]), whole_number(key)
    if number == -1:
        raise Skip("has no answer")  # How the hub marks a test set whose answers are withheld.
    if number is None or not 0 <= number - first < len(options):
        raise row.error(
            f"answers are read as {answer_is}, from {first} to {len(options) - 1 + first}, "
            f"but this one is '{key[:80]}'; {SAY_WHICH}"
        )
    return options[number - first]


def correct_option(row: FileRow, draft: ProblemDraft, key: str, answer_is: str | None, prefers_letters: bool) -> str:
    if answer_is in ("index0", "index1"):
        return by_index(row, key, draft.options, answer_is)
    meant = [] if answer_is == "text" else by_label(key, draft)
    if answer_is != "letter" and not (meant and prefers_letters):
        meant += options_with_text(key, draft.options)
    if not meant and answer_is is None:
        # Such as "B) Iron".
        label, _, text = key.partition(" ")
        meant = [option for option in by_label(label.rstrip(":"), draft) if option == text.strip()]
    if not meant and answer_is is None and whole_number(key) is not None:
        raise row.error(
            f"the answer {key} is no option's text. If it is an option's number, say where the count starts "
            "with --answer-is index0 or --answer-is index1"
        )
    if not meant:
        what = f"not the {answer_is}" if answer_is else "neither the letter nor the text"
        raise Unusable("the answer key names no option", f"the answer '{key[:80]}' is {what} of an option")
    if len(set(meant)) > 1:
        letters = " or ".join(sorted({f"({chr(ord('A') + draft.options.index(option))})" for option in meant}))
        raise row.error(
            f"the answer '{key[:80]}' is ambiguous: it could be option {letters}; write it in that form, or {SAY_WHICH}"
        )
    return meant[0]


def open_key(row: FileRow, draft: ProblemDraft, answer_is: str | None, *, is_published: bool) -> str:
    """The answer alone, where the file gives a worked solution that ends in it."""
    key = as_text(draft.key)
    if answer_is != "text" and isinstance(draft.key, list) and any(WORD.search(as_text(each)) for each in draft.key):
        if len(draft.key) > 1:
            raise Unusable(
                "accepts several answers",
                f"the answer {key[:80]} is a list of texts, and only one key can be checked. If any of them is right, "
                "keep one or give options. If the whole list is the answer, add --answer-is text",
            )
        key = as_text(draft.key[0])
    if "####" in key:
        return final_answer(key)
    key = final_answer(key)
    if len(key) > MAX_ANSWER_CHARACTERS and not isinstance(draft.key, list):
        raise Skip(f"the answer is over {MAX_ANSWER_CHARACTERS} characters, too long to check a reply against")
    return key if is_published else _with_decimal_point(row, key)


def _with_decimal_point(row: FileRow, key: str) -> str:
    """Grading would read a decimal comma as a list of two numbers."""
    if not (number := WITH_COMMA.fullmatch(key)):
        return key
    may_be_thousands = re.fullmatch(r"[1-9]\d{0,2}", number["whole"]) and len(number["decimals"]) == 3
    has_unit = number["unit"] or number["sign"].strip("-+− ")
    if may_be_thousands and has_unit and not row.has_decimal_commas:
        return key
    if row.has_decimal_commas and "." not in key and not may_be_thousands:
        whole = re.sub(r"\D", "", number["whole"])
        return f"{number['sign']}{whole}.{number['decimals']}{number['end']}"
    raise row.error(
        f"the comma in the answer '{key}' is ambiguous; write a decimal point, no thousands mark, or a list in [ ]"
    )
