"""Reading the option that a reply's last sentence chooses, where no "Answer:" marks it.

`read_option` in `answers.py` calls `read_closing_choice`. It takes the last clause, drops it if it rejects an
option or reports someone else's view, and otherwise looks for one of a few plain ways to name a letter.
"""

import re
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

from alphalaw.protocol.reading.answer_patterns import LETTER_IS_MEANT
from alphalaw.protocol.reading.rules import rule

MAX_SENTENCE_CHARACTERS = 500
NEGATION_REACH_IN_WORDS = 3
"""How many words before a bare "(C)" are searched for a negation."""

POSSIBLE_LETTER = rule(
    r"\b (?: [A-Z](?![a-z]) | [a-z](?=[)\]]) )",
    matches=["option B", "(B)", "(answer b)"],
    ignores=["Both are solid.", "a metal"],
)
"""A quick first test. None of the rules below finds a letter in a text that this does not match."""

# Finding the last clause.

COURTESY = rule(
    r"\s+ (?: (?:I\ )?hope\ (?:this|that)\ helps | (?:Please\ )?let\ me\ know\ if ) [^.!\n]* [.!]?$",
    re.IGNORECASE,
    matches=["So B. I hope this helps!", "So B.\nLet me know if you need more."],
    ignores=["So B. I hope this helps. Or C."],
)
COPIED_PLACEHOLDER = rule(r"\s*\(X\)\.?$", matches=["The best option is (D). (X)"], ignores=["It is (D)."])
"""Asked to answer "in the form (X)", some models add just that."""
BREAK_AFTER_COLON = rule(
    r"(?: (?<=\ is:) | (?<=\ be:) ) \s+ (?=[^\n]+$)",
    matches=["The best answer is:\n\n(D) Mercury"],
    ignores=["The list is:\n(A) Tin\n(B) Lead"],
)
"""The line break in a last sentence that goes on in the next line."""
SENTENCE_BREAK = rule(
    r"""  (?<!\b[A-Z]) (?<!\bi\.e) [.!?]\ + (?=[^(\[])
        | (?<=\b[A-Z]) \.\ + (?=[A-Z][a-z]*\ )      # After a letter, a stop ends the sentence only if another follows.
    """,
    matches=["Tin is solid. So D.", "It is not A. That leaves B."],
    ignores=["It is D. Mercury", "It is liquid. (D)", "the last, i.e. option D"],
)
CLAUSE_BREAK = rule(
    r""",\ (?= I\b | (?:and\ |which\ |that\ )? (?:leav|making|so\b|thus|therefore|hence) ) | \bbut\b | ;""",
    re.IGNORECASE,
    matches=["A is solid, which leaves B", "A is close but B is right", "Not A; B"],
    ignores=["A, B and C are solid"],
)

# The ways to name a letter as the choice.

LETTER_AFTER_LAST_SENTENCE = rule(
    r"""(?: [.!]["”)]?\s* | [^\s):]\s*\n\s* ) \((?P<letter>[A-Z])\) \.?$""",
    matches=["It is the damson. (D)", "It is the damson\n(D)"],
    ignores=["It is the damson (D).", "(C)\n(D)"],
)
BRACKETED_LETTER = rule(
    r"""(?:^|\s) [(\[]{1,2}
        (?: (?i: (?:final\ )?(?P<label>answer|option|choice)\ \(?(?P<letter>[A-Z]) )
          | (?P<bare_letter>[A-Z]) )
        [)\]]{1,2} [.!]?$""",
    matches=["It ripens too late (answer D).", "It is the damson (D).", "My verdict: [[D]]"],
    ignores=["We need f(D).", "The damson (D) is sour."],
)
ENDS_WITH_OPTION = rule(
    r"""(?i: ^
           | [,:–—][ ]
           | \b(?: is|be|remains|leaves?|leaving|gives?|matches|supports|favou?rs
                 | choose|chose|pick|select|prefer|say|stand\ by
                 | so|thus|therefore|hence|namely|answer\ of
                 | (?:go|going|stay|stick|left|agree|aligns?)\ with
                 | (?:correspond\w*|points?|switch|closest)\ to
                 | (?:given|described|stated)\ (?:in|by) )
             \ (?:only\ |still\ |us\ |us\ with\ )? )
        (?i:answer\ choice|option|choice|answer)\ \(?(?P<letter>[A-Z])\)? [.!]?$""",
    matches=["That leaves option B.", "Option D.", "I stand by choice (C)", "234 K corresponds to option D."],
    ignores=["Look at option D.", "That leaves option B open."],
)
_BEST = r"(?:correct|right|best|most\ (?:accurate|appropriate|comprehensive))"
LETTER_CALLED_RIGHT = rule(
    rf"""(?: ^ | (?i:\b(?:so|thus|therefore|hence|think|believe|conclusion|making),?\ (?:only\ |the\ )?) )
         (?i:option\ |choice\ |answer\ )? \(?(?P<letter>[A-Z])\)?
         (?: \ (?:is|remains|must\ be)\ (?:correct|right|best)(?:\ here)?[.!]?$
           | (?:\ is|\ remains)?\ the\ {_BEST}\b )""",
    matches=["So option B is correct.", "making B the best answer.", "D is the most accurate description."],
    ignores=["B is correct about the date."],
)
LETTER_AFTER_CHOOSING_WORDS = rule(
    rf"""(?i: \b(?: (?:correct|right|best|final|my)\ (?:option|choice) (?:\ is:?|:)
                  | answer(?:\ to\ th\w+\ question)?\ (?:is|would\ be):?
                  | (?:is|was):? (?=\ \([A-Z]\)\ )
                  | the\ {_BEST}\ [^.:;]{{1,120}}?\ (?:is|would\ be):? (?=\ \(?[A-Z]\)|\ option)
                  | I(?:\ would|\ will|['’]ll|['’]d)?\ (?:choose|pick|select|go\ with) )
              \ (?:option\ )? )
         \(?(?P<letter>[A-Z]) {LETTER_IS_MEANT}""",
    matches=[
        "The correct option is (B) iron.",
        "The answer to the question would be B.",
        "The metal is (B) iron.",
        "The best description of it is option B.",
        "I'll go with D.",
    ],
    ignores=["I choose A or D.", "The metal is Bismuth."],
)

# Words that show whether a letter is really chosen.

CONCLUDES = rule(
    r"""\b(?: so|thus|therefore|hence|leaves?|leaving|left|correct|right|best|final|conclu\w+
            | choose|pick|select|go\ with|my\ answer|stand\ by|most\ accurate )\b""",
    re.IGNORECASE,
    matches=["That leaves option D.", "I stand by option D."],
    ignores=["One is liquid (option D)."],
)
REJECTS = rule(
    r"""  \b(?: wrong|incorrect|mistak\w+|error|rul\w+\ out|eliminat\w+|exclud\w+|reject\w*|discard\w*|dismiss\w*
              | to\ go|unlike|unlikely|instead|rather|trap|distractor|doubt\w*|disagree\w*|nobody|no\ longer )\b
        | (?:^|,)\ ?not\b
        | \b(?:it|this|that|answer) (?:['’]s\ not|\ is\ not|\ isn['’]t|\ can(?:not|['’]t)\ be)\b""",
    re.IGNORECASE,
    matches=["That rules out option D.", "It is lead, not the liquid one (answer D).", "It isn't (D)."],
    ignores=["The contract is not valid (answer D)."],
)
NOT_ITS_OWN_VIEW = rule(
    r"""\b(?: maybe|perhaps|possibly|tempt\w+|consider|next|let['’]s|let\ (?:me|us)|unsure   # It is still weighing it.
            | you|your|agents?|user|verifier|according|claim\w*|says|said                    # Someone else holds it.
            | previous\w*|earlier|initial\w*|original\w*|at\ first|thought|was\ going )\b    # It held it once.""",
    re.IGNORECASE,
    matches=["Now let me look at option D.", "The other agents chose option D.", "My first thought was option D."],
    ignores=["I choose option D."],
)
SUPPOSES = rule(
    r"\b(?:if|unless|whether|suppose)\b",
    re.IGNORECASE,
    matches=["If it were liquid, it would be option D."],
    ignores=["It is stiff, so option D."],
)
NEGATES = rule(
    r"\b(?:not|no|never|cannot|neither|nor|nothing)\b | n['’]t\b",
    re.IGNORECASE,
    matches=["I would not choose option D.", "I wouldn't choose option D."],
    ignores=["I now choose option D."],
)
MAY_WEAKEN = rule(
    r"""\b(?: false|except|than|against|least|worst|weakest|either|might|could|may|example|another
            | they|their|others|some|many|people|students? )\b""",
    re.IGNORECASE,
    matches=["The weakest is option D.", "Many students pick option D."],
    ignores=["The strongest is option D."],
)
"""Words that may cast doubt on an option. They are ignored before "(answer D)", as they often belong to its text."""
MENTIONED_OPTION = rule(
    r"(?i:\b(?:options?|choices?|answers?)\ ) \(?([A-Z])\b | (?<!\w)\(?([A-Z])\)",
    matches=["as option A says", "(B) lead", "C) zinc"],
    ignores=["(the USA)", "A metal"],
)
LONE_LETTER = rule(
    r"(?<![\w'’°-]) (?!I\b|^A\ [a-z]{3}) ([A-Z]) (?![\w'’-])",
    matches=["either B or that"],
    ignores=["I agree", "A metal melts", "at 20 °C", "an X-ray"],
)


def read_closing_choice(text: str, candidates: Sequence[str], *, has_marked_answer: bool) -> int | None:
    """Return the index of the option that the last sentence plainly chooses.

    A sentence that rejects the option, only weighs it, or reports someone else's view chooses none.

    Args:
        text: The reply, without its thinking.
        candidates: The options' texts, in the order of their letters.
        has_marked_answer: Whether the reply also marks a letter as its answer. A bare "(C)" within a sentence then
            counts for nothing, since it may be a symbol or a numeral.
    """
    letters = LETTERS[: len(candidates)]
    ending = text.replace("*", "").strip()[-MAX_SENTENCE_CHARACTERS:]
    # Most prose names no letter at all, and this check spares it the slower rules.
    if not _may_name_an_option(ending, letters):
        return None
    ending = COURTESY.sub("", ending)
    ending = COPIED_PLACEHOLDER.sub("", ending)
    after_sentence = LETTER_AFTER_LAST_SENTENCE.search(ending) if ending.endswith((")", ").")) else None
    if after_sentence:
        return letters.index(after_sentence["letter"]) if after_sentence["letter"] in letters else None

    last_line = BREAK_AFTER_COLON.sub(" ", ending).rpartition("\n")[2]
    if not _may_name_an_option(last_line, letters):
        return None
    sentence = SENTENCE_BREAK.split(last_line)[-1].strip()
    clause = CLAUSE_BREAK.split(sentence)[-1].strip()
    if sentence.endswith("?") or SUPPOSES.search(sentence) or REJECTS.search(clause) or NOT_ITS_OWN_VIEW.search(clause):
        return None

    letter = _letter_in_words(_without_option_text(clause, candidates))
    if letter is None:
        letter = _letter_in_brackets(clause, has_marked_answer=has_marked_answer)
    if letter is None or letter not in letters:
        return None

    index = letters.index(letter)
    other_letters = set(letters) - {letter}
    if other_letters & set(LONE_LETTER.findall(clause)) or _quotes_only_other_options(clause, candidates, index):
        return None

    # A reply that goes through the options in turn ends on the last of them without choosing it.
    if not CONCLUDES.search(sentence):
        mentioned_letters = {labelled or bare for labelled, bare in MENTIONED_OPTION.findall(text)}
        if other_letters & mentioned_letters:
            return None
    return index


def _may_name_an_option(text: str, letters: str) -> bool:
    return any(letter.upper() in letters for letter in POSSIBLE_LETTER.findall(text))


def _letter_in_words(clause: str) -> str | None:
    """Return the letter that a clause chooses in words, as "That leaves option B" does."""
    if NEGATES.search(clause) or MAY_WEAKEN.search(clause):
        return None
    for way_to_choose in (ENDS_WITH_OPTION, LETTER_CALLED_RIGHT, LETTER_AFTER_CHOOSING_WORDS):
        match = way_to_choose.search(clause)
        if match:
            return match["letter"]
    return None


def _letter_in_brackets(clause: str, *, has_marked_answer: bool) -> str | None:
    """Return the letter in brackets that ends a clause, if the words before it assert that option."""
    match = BRACKETED_LETTER.search(clause)
    if match is None:
        return None
    words_before = clause[: match.start()]
    # The label is the word in "(answer D)" or "(option D)". A bare "(D)" has none.
    label = (match["label"] or "").lower()
    if label != "answer" and MAY_WEAKEN.search(words_before):
        return None
    if label:
        # An earlier negation can be part of the answer: "The contract is not valid (answer D)."
        last_word = words_before.rpartition(" ")[2]
        return None if NEGATES.search(last_word) else match["letter"].upper()

    # "I have changed my mind about (C)" speaks of the option without choosing it.
    is_asserted = not words_before.startswith("I ") or CONCLUDES.search(words_before)
    is_negated = NEGATES.search(" ".join(words_before.split()[-NEGATION_REACH_IN_WORDS:]))
    return match["bare_letter"] if is_asserted and not is_negated and not has_marked_answer else None


def _without_option_text(clause: str, candidates: Sequence[str]) -> str:
    """Return "so it is option A" for "so it is option A: tin"."""
    for letter, candidate in zip(LETTERS, candidates, strict=False):
        # `rpartition` refuses an empty text, so an option that is only full stops is looked for by its letter.
        before, option_text, after = clause.rstrip(".").rpartition(candidate.rstrip(".") or letter)
        if option_text and not after and re.search(rf"\b{letter}\)?[:,.]? $", before):
            return before.rstrip(":,. ")
    return clause


def _quotes_only_other_options(clause: str, candidates: Sequence[str], index: int) -> bool:
    """Return whether the clause quotes only other options, as "the coulomb (C)" does where that is option A."""
    quoted_indices = []
    for candidate_index, candidate in enumerate(candidates):
        if len(candidate) > 1 and re.search(rf"(?<!\w){re.escape(candidate)}(?!\w)", clause, re.IGNORECASE):
            quoted_indices.append(candidate_index)
    return bool(quoted_indices) and index not in quoted_indices
