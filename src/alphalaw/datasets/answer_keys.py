"""Working out what a row's answer key means: which option it names, or which open answer it holds.

`reader` calls `find_correct_option` for a problem with options, and `read_open_key` for one without. A key that could
mean two things is refused, since a guess would silently grade the model against the wrong answer.
"""

import re
from string import ascii_lowercase as LETTERS

from alphalaw.datasets.answer_text import WORD, final_answer, normalise_answer
from alphalaw.datasets.draft import BadRow, ProblemDraft, SkippedRow
from alphalaw.tabular.cells import as_text
from alphalaw.tabular.rows import FileRow

ANSWER_KINDS = ("letter", "text", "index0", "index1")
"""The values of `--answer-is`."""
FIRST_INDEX = {"index0": 0, "index1": 1}
"""For the kinds of key that give an option's number: the number of the first option."""
WITHHELD_INDEX = -1
"""The key that the Hugging Face hub gives every problem of a test set whose answers are secret."""
MAX_ANSWER_CHARACTERS = 500
MAX_QUOTED_CHARACTERS = 80
ANSWER_IS_ADVICE = "Say how answers are given with --answer-is letter, text, index0 or index1."

OPTION_LABEL = re.compile(r"(?i:option\s+|choice\s+)?\(?\s*([A-Za-z]|\d\d?)\s*[).]?")
"""Such as "B", "(b)", "Option B" or "2."; its one group is the letter or the number."""
WHOLE_NUMBER = re.compile(r"(-?\d{1,9})(?:[.,]0+)?")
"""Such as 2, or the 2.0 that a data frame makes of it."""
NUMBER_WITH_COMMA = re.compile(
    r"""
    (?P<prefix> [-+−]? [$€£]? \ ? )                     # A sign and a currency, as in "-$"
    (?P<whole> [\d.]*\d | \d{1,3}(?:[\s'’]\d{3})+ )     # "12", "1.200" or "12 300"
    ,
    (?P<after_comma> \d+ )
    (?P<suffix>
        (?:[eE][-+]?\d+)? \s* %?                        # An exponent, a percent sign or nothing
        | (?P<unit> \s*[$€£] | \s[A-Za-zµ°][\w/²³]{0,4} )   # " €" or " km/h"
    )
    """,
    re.VERBOSE,
)


def parse_whole_number(key: str) -> int | None:
    """Return the whole number that a key is, or None if it is anything else."""
    # Most keys are not numbers, and their last character shows that faster than the pattern does.
    match = WHOLE_NUMBER.fullmatch(key) if key[-1:].isdigit() else None
    return int(match[1]) if match else None


def options_with_text(key: str, options: list[str]) -> list[str]:
    """Return the options whose text is the key. Try an exact match, then ignore case, then normalise both texts."""
    if key in options:
        return [key]
    same_but_for_case = [option for option in options if option.casefold() == key.casefold()]
    if same_but_for_case:
        return same_but_for_case
    normalised_key = normalise_answer(key).casefold()
    return [option for option in options if normalise_answer(option).casefold() == normalised_key]


def find_correct_option(
    row: FileRow, draft: ProblemDraft, key: str, answer_is: str | None, *, prefers_letters: bool
) -> str:
    """Return the text of the option that a key names.

    Args:
        row: The row, for messages.
        draft: The problem, with its options and their labels.
        key: The key, as text.
        answer_is: One of `ANSWER_KINDS`, or None to accept both a label and a text.
        prefers_letters: Whether a key that is one option's label and another's text is taken as the label.

    Raises:
        BadRow: If the key names no option.
        InputError: If the key is ambiguous, or is a number that cannot be read as an option's.
    """
    if answer_is in FIRST_INDEX:
        return _option_at_index(row, key, draft.options, answer_is)

    matches = [] if answer_is == "text" else _options_with_label(key, draft)
    names_a_label = bool(matches)
    is_read_as_label_only = answer_is == "letter" or (prefers_letters and names_a_label)
    if not is_read_as_label_only:
        matches += options_with_text(key, draft.options)

    if not matches and answer_is is None:
        # The key may give both a label and a text, as in "B) Iron".
        label, _, text = key.partition(" ")
        matches = [option for option in _options_with_label(label.rstrip(":"), draft) if option == text.strip()]
        if not matches and parse_whole_number(key) is not None:
            raise row.error(
                f"the answer {key} is not the text of any option. "
                "If it is an option's number, say where the count starts "
                "with --answer-is index0 or --answer-is index1."
            )

    quoted_key = key[:MAX_QUOTED_CHARACTERS]
    if not matches:
        what = f"not the {answer_is}" if answer_is else "neither the letter nor the text"
        raise BadRow("the answer key names no option", f"the answer '{quoted_key}' is {what} of an option.")
    if len(set(matches)) > 1:
        indices = sorted({draft.options.index(option) for option in matches})
        letters = " or ".join(f"({chr(ord('A') + index)})" for index in indices)
        raise row.error(
            f"the answer '{quoted_key}' is ambiguous: it could be option {letters}. "
            f"Write it in that form, or say how answers are given with --answer-is."
        )
    return matches[0]


def read_open_key(row: FileRow, draft: ProblemDraft, answer_is: str | None, *, is_published: bool) -> str:
    """Return the answer to an open question. If the key is a worked solution, this is the answer that it ends in.

    Args:
        row: The row, for messages and for its file's decimal mark.
        draft: The problem.
        answer_is: One of `ANSWER_KINDS`, or None. With "text", a list of texts is one answer.
        is_published: Whether the file is a known benchmark, whose commas are never decimal marks.

    Raises:
        BadRow: If the key lists several right answers, or is too long.
        InputError: If the key has a comma that could mean two things.
    """
    key = as_text(draft.key)
    is_list = isinstance(draft.key, list)
    # [3, 9] is one answer, but ["UK", "Britain"] is a list of acceptable answers.
    is_list_of_words = is_list and any(WORD.search(as_text(item)) for item in draft.key)
    if is_list_of_words and answer_is != "text":
        if len(draft.key) > 1:
            raise BadRow(
                "accepts several answers",
                f"the answer {key[:MAX_QUOTED_CHARACTERS]} is a list of texts, and only one key can be checked. If any "
                "of them is right, keep one or give options. If the whole list is the answer, add --answer-is text.",
            )
        key = as_text(draft.key[0])

    answer = final_answer(key)
    # GSM8K marks its answers with ####, and `final_answer` has dealt with their commas.
    if "####" in key:
        return answer
    if len(answer) > MAX_ANSWER_CHARACTERS and not is_list:
        raise SkippedRow(f"the answer is over {MAX_ANSWER_CHARACTERS} characters, too long to check a reply against")
    return answer if is_published else _replace_decimal_comma(row, answer)


def _options_with_label(key: str, draft: ProblemDraft) -> list[str]:
    """Return a list with the option that a key such as "B" names, or an empty list if it names none.

    The file's own labels are tried first. If it has no letters of its own, "B" is the second option.
    """
    match = OPTION_LABEL.fullmatch(normalise_answer(key))
    if not match:
        return []
    label = match[1].lower()
    if label in draft.labels:
        return [draft.options[draft.labels.index(label)]]
    has_letters_of_its_own = any(map(str.isalpha, draft.labels))
    if label.isdigit() or has_letters_of_its_own:
        return []
    index = LETTERS.index(label)
    return draft.options[index : index + 1]


def _option_at_index(row: FileRow, key: str, options: list[str], answer_is: str) -> str:
    first = FIRST_INDEX[answer_is]
    last = first + len(options) - 1
    number = parse_whole_number(key)
    if number == WITHHELD_INDEX:
        raise SkippedRow("has no answer")
    if number is None or not first <= number <= last:
        raise row.error(
            f"answers are read as {answer_is}, from {first} to {last}, "
            f"but this one is '{key[:MAX_QUOTED_CHARACTERS]}'. {ANSWER_IS_ADVICE}"
        )
    return options[number - first]


def _replace_decimal_comma(row: FileRow, key: str) -> str:
    """Return a key such as 2,5 as 2.5, since grading would read it as a list of two numbers.

    The comma is taken for a decimal mark only in a CSV file whose delimiter is not the comma. It is taken for a
    thousands mark only beside a unit or a currency, as in $1,200. Any other number with one comma is refused.
    """
    number = NUMBER_WITH_COMMA.fullmatch(key)
    if not number:
        return key
    may_be_thousands = re.fullmatch(r"[1-9]\d{0,2}", number["whole"]) and len(number["after_comma"]) == 3
    currency = number["prefix"].strip("-+− ")
    if may_be_thousands and (number["unit"] or currency) and not row.has_decimal_commas:
        return key
    if row.has_decimal_commas and "." not in key and not may_be_thousands:
        digits = re.sub(r"\D", "", number["whole"])
        return f"{number['prefix']}{digits}.{number['after_comma']}{number['suffix']}"
    raise row.error(
        f"the comma in the answer '{key}' is ambiguous. "
        "Write a decimal with a point, a large number without a thousands mark, or a list in square brackets."
    )
