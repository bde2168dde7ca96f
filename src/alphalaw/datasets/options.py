"""What the text of options says: their own labels, references to each other, and options inside a question."""

import re
from collections.abc import Sequence
from itertools import pairwise
from string import ascii_lowercase as LETTERS

LETTER = r"\(?[A-Ja-j]\)?"
CAPITAL = r"(?:\([A-Ja-j]\)|[A-J]\b)"
JOINING = (
    r"(?i:an?|the|all|both|either|neither|only|options?|choices?|answers?|combination|mix(?:ture)?|of|and|or|nor|but"
    r"|not|also|as|well|plus|except|same|together|with|is|are|correct|incorrect|true|false|right|wrong)\b"
)
REFERS_TO_OTHERS = re.compile(
    # "None of the above", "all of these", "neither"
    r"(?i:\b(all|none|both|either|neither|any|each|one|two)\s+(of\s+)?(the\s+)?"
    r"(above|below|preceding|previous|foregoing|(other\s+)?(options|choices|answers))\b)"
    r"|(?i:^(all|none|both|either|neither)( of)? (these|them|those)\b|^(both|neither)\W*$|\b(the|same as) above\W*$)"
    # "A and C", "only (a), (b)"
    rf"|^(?i:(both|either|neither|only|options?|choices?|answers?)\s+)*"
    rf"{LETTER}(\s*(,|,?\s(and|or|nor)\s|&)\s*{LETTER})+(?i:\s+(only|above|are\s+\w+))?\W*$"
    # "A and B but not C", "a combination of A and B": two letters, and nothing else but joining words
    rf"|^(?=.*(?<!\w){CAPITAL}.*\s{CAPITAL})(?=.*[a-z]{{2}})(?:(?>{CAPITAL}|{JOINING})[\s,;&.]*+)++$"
    # "Same as option B", "all except C", "both A and B conduct"
    rf"|\b(?i:option|choice|answer|same as|all except|all but)\s+{CAPITAL}(?![-'’])"
    rf"|^(?i:both|either|neither)\s+{CAPITAL}\s+(?i:and|n?or)\s+{CAPITAL}"
)
NUMERAL = r"\(?\b(?:[1-9]|(?i:i{1,3}|iv|vi{0,3}))\b(?!\.\d)\)?"
BY_NUMBER = re.compile(rf"(?:(?>{NUMERAL}|{JOINING}|above\b)[\s,;&.]*+)++")
"""Small numbers and nothing else but joining words, as in '2 and 3 only'."""
ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii")
OWN_LABEL = re.compile(r"(?:[(\[]?([A-Za-z])\s?[)\]:]\s*|([A-Z])\.\s*|([a-z])\.\s+|\(?(\d\d?)[).]\s+)(?=\S)")
LABEL_OF_LINE = re.compile(r"^[ \t]*(?:[-*] )?(\(?)([A-Za-z])([).:])[ \t]*", re.MULTILINE)
LABEL_IN_LINE = re.compile(r"(?<!\S)(\(?)([A-Za-z])([).])\s+")
MAY_LIST_OPTIONS = re.compile(r"[Bb][).:]|\n- ")
HEADING = re.compile(r"(?:^|\s)(?:Options|Choices|Answer [Cc]hoices):\Z")
BULLETS = re.compile(r"\n(?:Options|Choices):((?:[ \t]*\n- .*)+)\Z")


def must_keep_order(options: Sequence[str]) -> bool:
    """Whether the options refer to each other by letter, number or place, or are the letters themselves."""
    return are_letters(options) or any(
        REFERS_TO_OTHERS.search(option[:500]) or _names_others_by_number(option, options) for option in options
    )


def _names_others_by_number(option: str, options: Sequence[str]) -> bool:
    """Where the options at those places are such lists too, the numbers are values or statements in the question."""
    if not _lists_numbers(option):
        return False
    numerals = [numeral.strip("()").lower() for numeral in re.findall(NUMERAL, option)]
    places = [int(numeral) - 1 if numeral.isdigit() else ROMAN.index(numeral) for numeral in numerals]
    return all(place < len(options) and not _lists_numbers(options[place]) for place in places)


def _lists_numbers(option: str) -> bool:
    """As '2 and 3' and '2 only' do. A word and a number, such as 'right 2', is no list."""
    if not BY_NUMBER.fullmatch(option):
        return False
    n_numerals = len(re.findall(NUMERAL, option))
    word = r"(?i)\b(?:and|n?or|only|but)\b|&" if n_numerals > 1 else r"(?i)\b(?:only|same as|except)\b"
    return n_numerals > 0 and re.search(word, option) is not None


def are_letters(options: Sequence[str]) -> bool:
    return len(options) > 1 and all(
        option.strip("().").lower() == letter for option, letter in zip(options, LETTERS, strict=False)
    )


def without_labels(options: list[str]) -> tuple[list[str], list[str]]:
    """Options that start with their own labels, in order, as texts and labels. Otherwise both are empty."""
    if not options or not OWN_LABEL.match(options[0]):
        return [], []
    texts, labels = [], []
    for number, (option, letter) in enumerate(zip(options, LETTERS, strict=False), 1):
        match = OWN_LABEL.match(option)
        if not match or (label := "".join(filter(None, match.groups())).lower()) not in (letter, str(number)):
            return [], []
        texts.append(option[match.end() :])
        labels.append(label)
    return (texts, labels) if len(texts) == len(options) else ([], [])


def split_question(question: str, *, within_lines: bool) -> tuple[str, list[str]]:
    """A question that lists its options as (A), (B), ..., as its stem and the options. There may be none."""
    if not MAY_LIST_OPTIONS.search(question):
        return question, []
    if bullets := BULLETS.search(question):
        return question[: bullets.start()].strip(), [text.strip() for text in bullets[1].split("\n- ")[1:]]
    for pattern in (LABEL_OF_LINE, LABEL_IN_LINE)[: 1 + within_lines]:
        labels = _last_run(list(pattern.finditer(question)))
        if len(labels) < 2:
            continue
        last, _, after = question[labels[-1].end() :].partition("\n")
        options = [question[one.end() : following.start()] for one, following in pairwise(labels)]
        if pattern is LABEL_IN_LINE:
            options = [re.sub(r"[,;]?(\s+or)?\s*$", "", option) for option in options]
        stem = HEADING.sub("", question[: labels[0].start()].strip()).strip()
        after = after.strip().removesuffix("Answer:").strip()
        return "\n".join(filter(None, (stem, after))), [option.strip() for option in (*options, last)]
    return question, []


def _last_run(labels: list[re.Match[str]]) -> list[re.Match[str]]:
    """The last labels that count up from A in one style. Earlier ones number statements or examples."""
    runs: list[list[re.Match[str]]] = [[]]
    for label in labels:
        run = runs[-1]
        if label[2] in "Aa":
            runs.append([label])
        elif run and (label[1], ord(label[2]), label[3]) == (run[0][1], ord(run[-1][2]) + 1, run[0][3]):
            run.append(label)
    return next((run for run in reversed(runs) if len(run) > 1), [])
