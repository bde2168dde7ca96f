"""The words that mark an answer, and those that leave it in doubt. Only English ones are known."""

import re

_ADVERB = r"(?: (?:also|indeed|still|actually|now|therefore|thus))?+"
_COMMENT = r"(?:correct|consistent|based|reasonable|rounded|supported|valid|unchanged|the same)\b(?!:)"
TAG_NAME = r"(?i:(?:final[ _-]?)?ans(?:wer)?)"
OPENING_TAG = re.compile(rf"<{TAG_NAME}>|\[(?:ANS|ANSWER)\]")
CLOSING_TAG = re.compile(rf"</{TAG_NAME}>|\[/(?:ANS|ANSWER)\]")
ANSWER_MARKER = re.compile(
    rf"\banswer\b[* ]{{0,4}}(?:(?:is|remains)\b{_ADVERB}(?! {_COMMENT})[* ]{{0,3}}:?|:)[*\s]{{0,20}}"
    r"|^[#* ]{0,8}(?:final )?answer[* ]{0,4}(?:\r?\n|[-–=] )[*\s]{0,20}|(?=\\boxed\{)"
    rf"|(?:{OPENING_TAG.pattern}):?\s{{0,20}}",
    re.IGNORECASE | re.MULTILINE,
)
AS_A_LETTER = (
    # It is no part of a word, and neither the article nor the pronoun.
    r"(?![^\W_]|['’.-][^\W\d_])(?:(?<![AIai])|(?! +[^\W_])|(?= (?:because|since|as|is|seems|or|and)\b))"
    # It is not the subject of a sentence, unless that sentence calls it right.
    r"(?!\W{0,3} is (?:wrong|incorrect|not|ruled out)\b)"
    r"(?![*_]{0,2} (?:is|seem|was|can|could|would|does)(?!s? (?:\w+ ){0,2}(?:correct|right|best|likely|answer)\b))"
    # No second letter follows it, as in 'A or B' and 'A fails, so B'.
    r"(?!\)?,? ?(?:or|and|,|/) ?(?i:option )?(?:\(?[A-Z]\)?(?!\w)|\([a-z]\)|[a-z](?![\w ])))"
    r"(?![*_]{0,2},? (?!because|since|as )[a-z][^.\n]{0,80} \(?[A-Z]\)?(?![\w'’]| \w))"
)
"""What may follow a letter that is given as the answer."""
SECOND_THOUGHTS = re.compile(
    r"(?i:[.,;!?(\n–—}>][\W_]{0,6}(?:but |no,? )?"
    r"(?:wait|hold on|actually|correction|sorry|oops|hm+|on second thoughts?|scratch that)\W{0,2}[,.:!–—])"
    r"|\bI (?:meant?|now|switch|change|take that back)\b|\banswer (?:should|must) be \W{0,2}[\dA-Z]"
)
"""After an answer or a distribution, these may withdraw it."""
OWN_LEAD = re.compile(
    r"[\W\d]*(?:(?:so|thus|hence|therefore|no|wait|actually|but|the|my|our|final|correct|corrected|right|best|new"
    r"|revised|updated|answer|is)\b\W*)*",
    re.IGNORECASE,
)
"""All that stands before a marker in its sentence, where the answer is plainly the model's last word."""
DISOWNING_LEAD = re.compile(
    r"(?<!I stand by my )(?<!I keep my )(?<!I maintain my )"
    r"\b(?:(?:original|previous|earlier|initial|first|old|given|proposed|your|their|\w+['’]s)(?: final)?"
    r"|(?:claim(?:s|ed)?|says?|said|thought|thinks|whether|if)(?: that)?(?: the)?(?: \w+)?) \W*$",
    re.IGNORECASE,
)
"""The last words before a marker whose answer is an earlier one, or someone else's."""
CLOSING_LETTER = re.compile(r"(?::|\b(?:is|be|so|with|pick|choose|to)) (?:option )?\W{0,3}([A-Z])\W*$")
"""A letter with which a reply ends, as in 'so it must be B.'"""
LONGEST_LEAD = 300


def is_settled(text: str, marker: tuple[int, int], is_contested: bool, other_letters: str) -> bool:
    """Whether the answer after a reply's last marker stands alone. It is contested if an earlier one differs."""
    start, end = marker
    lead = re.split(r"\n|[.!?] ", text[max(start - LONGEST_LEAD, 0) : start])[-1]
    is_boxed_or_tagged = text.startswith("\\boxed", start) or OPENING_TAG.match(text, start) is not None
    if DISOWNING_LEAD.search(lead) or (is_contested and not is_boxed_or_tagged and not OWN_LEAD.fullmatch(lead)):
        return False
    last_letter = CLOSING_LETTER.search(text[end:].partition("\n")[2].rstrip()[-LONGEST_LEAD:])
    return not SECOND_THOUGHTS.search(text, end) and not (last_letter and last_letter[1] in other_letters)
