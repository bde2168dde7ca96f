"""Reading the distribution that a reply states. Where it holds several, the words before each say which counts."""

import re
from dataclasses import dataclass
from string import ascii_uppercase as LETTERS
from typing import Literal

from alphalaw.protocol.reading.answer_patterns import ANSWER_MARKER, LONGEST_LEAD, SECOND_THOUGHTS
from alphalaw.protocol.reading.distributions import Distribution, find_distributions, letters_without_number
from alphalaw.protocol.reading.refusals import is_refusal
from alphalaw.protocol.reading.thinking import without_thinking
from alphalaw.protocol.replies import Choice
from alphalaw.study.belief import SUM_TOLERANCE, Belief, build_stated_belief

Tense = Literal["earlier", "current"] | None
_EARLIER = r"(?:priors?|(?:previous|initial|original)(?:ly)?|earlier|before|old|last reply|at first|likelihoods?)"
_CURRENT = r"(?:now|new|updat\w+|posteriors?|after|revis\w+|final|corrected|correction|adjust\w+|normali[sz]\w+)"
_TURN = r"(?:\b(?:now|so|but|posterior)\b|[=×*])"
UNCHANGED = re.compile(r"\b(?:unchanged|same|stands?|remains?|keep\w*|maintain\w*|stick\w*)\b", re.IGNORECASE)
LABELS: list[tuple[Tense, re.Pattern[str]]] = [
    ("earlier", re.compile(r"^(?:if|unless|without|ignoring|otherwise)\b|^(?:the )?(?:evidence|check|verifier)$")),
    (None, UNCHANGED),
    ("earlier", re.compile(r"\b(?:was|were|had|said|gave|from)(?: (?:been|as follows))?$")),
    ("earlier", re.compile(rf"(?:^(?:my |the )?{_EARLIER}|\bbefore (?:\w+ )?{_CURRENT})\b(?!.*{_TURN})")),
    (None, re.compile(rf"^(?=.*\b{_CURRENT}\b).*\b{_EARLIER}\b")),
    ("current", re.compile(rf"\b{_CURRENT}\b")),
    ("earlier", re.compile(rf"\b{_EARLIER}\b")),
]
"""The first that fits the words around a distribution. 'earlier' also covers likelihoods and hypothetical cases."""
REMARK = re.compile(r"\}[ `]{0,5}(\([^()\n]{1,80}\)|(?:was|is) [\w ]{1,40})(?= *(?:[.,;\n]|$))")
REST_OF_CLAUSE = re.compile(r"\}[`, ]{0,5}([a-z][^.\n{]{0,200})")
_AGAINST = r"not|\w+n['’]t|never|reject\w*|refus\w+|wrong|mistake\w*|incorrect|apolog\w+|instead|rather|you want"
AGAINST = re.compile(rf"\b(?:{_AGAINST})\b", re.IGNORECASE)
SUPPOSES = re.compile(r"(?:assume|suppose|imagine|start (?:from|with)|begin with)\b", re.IGNORECASE)
DOUBT = re.compile(rf"\b(?:{_AGAINST}|would|could|might|if|but|however)\b|{UNCHANGED.pattern}", re.IGNORECASE)
"""Beside one of two distributions, these leave it open which of them the model holds."""
_PAST = r"(?:previous(?:ly)?|earlier|old|last|originally|initially|at\ first|before|until\ now)"
_BELIEF = r"(?:answer|reply|estimates?|beliefs?|view|guess|numbers|probabilities|distribution)"
PAST_LEAD = re.compile(
    rf"""(?: (?<!\bas\ )(?<!\bwhat\ )\b(?:I|you)(?:\ \w+ly|\ first|\ had|['’]d)?        # At first I thought
             \ (?:had|said|gave|thought|believed|held|was\ at|(?:started|began)\ (?:at|with|from)|used\ to\ \w+)
             (?:\ (?:that|before|earlier|(?:the|these)\ {_BELIEF}))?
           | \bI\ (?:first|{_PAST})\ \w+(?:\ with)?                                     # I first put
           | ^(?:my\ |the\ )?{_PAST}(?:\ {_BELIEF}|\ time|\ round)?                     # My last answer:
           | \b(?:my|the)\ (?:{_PAST}|first|initial|original|prior)(?:\ {_BELIEF})?\ (?:was|were)
         )$""",
    re.VERBOSE | re.IGNORECASE,
)
"""Words that introduce a distribution as one that the model once held."""
PAST_REMARK = re.compile(rf"(?:(?:is|was) what I (?:had|said|thought)|was my|{_PAST}(?=[.,;)]))", re.IGNORECASE)
"""The same, in the words after it."""
REAFFIRMS = re.compile(
    r"""\b(?: unchanged | no\ (?:reason\ to\ )?change | nothing\ (?:has\ )?change[ds] | the\ same\b(?!\ \w)
        | (?:it|that|this|these|those|they|which|estimates?|belief|view|numbers|probabilities|answer)
          \ (?:still\ )?(?:stands?|holds?|remains?)                                  # With no news it stands.
        | I(?:['’]ll|['’]m|\ will|\ am)?(?:\ still)?\ (?:keep\w*|maintain|stick\w*|stand\ by|hold|do\b(?!\ \w))
        | I\ still\ (?:think|believe)\ (?:so|that|it)\b(?!\ \w) )""",
    re.VERBOSE | re.IGNORECASE,
)
CALLS_IT_WRONG = re.compile(
    r"""(?:(?:but|and|no|however|on\ reflection|I\ (?:think|see|realise|realize)),?\ )*
        (?: (?:that|this|those|these|it|which|they)(?:\ (?:estimate|belief|distribution|guess|numbers|figures))?
            (?: (?:\ (?:was|were|is|are|seems?)|['’]s)(?:\ (?:\w+ly|all|now|just|an?|my|far|too)){0,3}
                \ (?: oversight|mistake\w*|error|slip|typo|blunder|wrong|incorrect|backwards?|reversed|swapped|hasty
                    | premature|outdated|obsolete|overconfident|flawed|not\ (?:right|correct) )
              | (?:\ is|\ are)?\ no\ longer | \ should\ be\ the\ other\ way )        # That was an oversight.
          | I\ (?:got|had|have)\ (?:that|it|those|them)\ (?:wrong|backwards?|reversed) )\b""",
    re.VERBOSE | re.IGNORECASE,
)
"""Only right after a distribution are these words surely about it."""
RETRACTS = re.compile(
    r"""\b(?: (?:retract|withdraw|disregard|ignore|forget|scrap)\ (?:that|this|it|those|these|them|the\ above)
              (?:\ (?:estimate|belief|distribution|numbers|figures))?(?!\ \w)       # Please disregard that.
            | I\ no\ longer\ (?:think|believe|hold)\ (?:that|this|so|it)(?!\ \w)
            | take\ (?:it|this|those|them)\ back | never\ mind )""",
    re.VERBOSE | re.IGNORECASE,
)
DECLARED_RIGHT = re.compile(
    r"""(?:^|[.;!\n]\W{0,8})
        (?i:(?:but|so|however|now|in\ fact|on\ reflection|clearly|I\ (?:think|believe|see)|having\ \w+),?\ ){0,3}
        (?: (?i:option\ )?([A-Z])\ (?:is|must\ be)(?:\ \w+ly|\ now)?                # B is surely right.
            \ (?:right|correct|the\ (?:right\ |correct\ )?answer)
          | (?i:it['’]s|it\ is|it\ must\ be|the\ answer\ is|my\ mistake[:,]|no,)\ (?i:option\ )?([A-Z]) )
        (?:\ after\ all)?(?:[.!]|$)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Reading:
    found: Distribution
    belief: Belief
    label: Tense
    lead: str
    """The last sentence before it."""
    is_set_off: bool
    """Whether a colon, a full stop or a line break parts it from that sentence."""
    is_past: bool
    """Whether that sentence introduces it as a belief that the model once held."""


def read_stated(choice: Choice, k: int) -> Belief:
    if choice.is_truncated:
        return Belief(fault="truncated")
    if not choice.text.strip():
        return Belief(fault="empty")
    text = without_thinking(choice.conclusion).strip()
    found = find_distributions(text)
    ends = [each.end for each in found if each.is_object and "{" in text]
    if max([text.rfind("{"), *ends]) > text.rfind("}"):
        return Belief(fault="truncated")
    if not found:
        return Belief(fault="refused" if is_refusal(text) else "unparsable")
    unreadable, starts = letters_without_number(text), [0, *(each.end for each in found)]
    readings = [
        _reading(text, start, each, _belief(each, k, unreadable)) for each, start in zip(found, starts, strict=False)
    ]
    return _settled(readings, text)


def _settled(readings: list[Reading], text: str) -> Belief:
    """The belief that the reply ends up with. Where it may have another, or may disown this one, there is none."""
    main = [each for each in readings if not _is_aside(each, readings, text)]
    last = ([each for each in main if each.label != "earlier"] or main)[-1]
    rivals = [each for each in main if each.belief.probabilities not in (None, last.belief.probabilities)]
    end = next((each.found.start for each in rivals if each.found.start > last.found.start), len(text))
    rest = text[last.found.end : end]
    if last.label == "earlier":
        # The model may have repeated its prior, and then given its update in a form that we cannot read.
        is_in_doubt = any(each.belief != last.belief for each in main) or _goes_on_to_update(rest, last.found)
    elif not rivals:
        is_in_doubt = _is_disowned(last, rest)
    else:
        is_told_apart = last.label == "current" or all(each.label == "earlier" for each in rivals)
        # Words before a later rival are about that one.
        afterwards = rest if end == len(text) else ""
        is_in_doubt = not is_told_apart or bool(DOUBT.search(f"{last.lead} {afterwards}")) or _is_disowned(last, rest)
    return Belief(fault="unparsable") if is_in_doubt or _is_withdrawn(last, rest) else last.belief


def _is_withdrawn(reading: Reading, rest: str) -> bool:
    """Return whether the text after a distribution takes it back.

    There are too many ways to say so to list them, so a past belief counts as withdrawn unless it is reaffirmed.
    """
    # The object that holds the distribution may go on with the model's reasons.
    after = rest.partition("}")[2] if reading.found.is_object else rest
    after = re.sub(r"^[\W_]+", "", after)
    if SECOND_THOUGHTS.search(rest) or RETRACTS.search(after) or CALLS_IT_WRONG.match(after):
        return True

    values = reading.found.values
    declared = [subject or complement for subject, complement in DECLARED_RIGHT.findall(after)]
    if any(values.get(letter, 0.0) < max(values.values()) for letter in declared):
        return True

    if not (reading.is_past or PAST_REMARK.match(after)):
        return False
    reaffirmation = REAFFIRMS.search(f"{reading.lead}. {after}")
    return reaffirmation is None or re.search(r"(?i)\b(?:but|however|no longer|until)\b", after) is not None


def _is_disowned(reading: Reading, rest: str) -> bool:
    """Whether the clause in which a distribution stands speaks against it, or only supposes it."""
    before = "" if reading.is_set_off else re.split(r"\bbut\b|\bso\b", reading.lead)[-1]
    after = REST_OF_CLAUSE.match(rest)
    return bool(SUPPOSES.match(before) or AGAINST.search(f"{before} {after[1] if after else ''}"))


def _goes_on_to_update(rest: str, found: Distribution) -> bool:
    numbers = {float(number) for number in re.findall(r"(?<![\d.])0\.\d+", rest)}
    speaks_of_update = re.search(rf"(?i)\b(?:{_CURRENT}|you|evidence|verifier)\b|\d ?%", rest)
    has_news = numbers - set(found.values.values()) or speaks_of_update
    return bool(has_news or AGAINST.search(rest) or ANSWER_MARKER.search(rest)) and not UNCHANGED.search(rest)


def _is_aside(reading: Reading, readings: list[Reading], text: str) -> bool:
    """Whether these are numbers in the reasoning around a distribution, such as one letter's or the options' own."""
    found, label = reading.found, reading.label
    whole = [each for each in readings if each.belief.fault != "missing option" and each.label != "earlier"]
    objects = [each for each in whole if each.found.is_object]
    if reading.belief.fault == "missing option":
        before = [each.found for each in whole if each.found.start < found.start]
        if not before:
            return bool(whole)
        is_in_same_object = found.is_object and "}" not in text[before[-1].end : found.end]
        is_change = label == "current" and any(before[-1].values.get(key) != new for key, new in found.values.items())
        return not is_in_same_object and not is_change
    if found.is_object or not objects:
        return False
    return objects[-1].found.start > found.start or (reading.belief.fault is not None and label != "current")


def _belief(found: Distribution, k: int, unreadable: set[str]) -> Belief:
    letters = LETTERS[:k]
    numbers = [found.values.get(letter, 0.0) for letter in letters]
    # In a list, whole numbers that sum to 100 may be the options themselves.
    if abs(sum(numbers) - 100) <= 100 * SUM_TOLERANCE and found.is_object and not found.has_percent_signs:
        numbers = [number / 100 for number in numbers]
    if left_out := set(letters) - set(found.values):
        # A letter has no probability only where the others use all of it, and no unreadable value stands for it.
        is_exhaustive = abs(sum(numbers) - 1) < 1e-9 and (found.is_object or min(found.values.values()) > 0)
        if left_out & unreadable or not is_exhaustive or (len(found.values) == 1 and not found.is_object):
            return Belief(fault="missing option")
    if any(value for letter, value in found.values.items() if letter not in letters):
        return Belief(fault="unparsable")
    return build_stated_belief(numbers)


def _reading(text: str, start: int, found: Distribution, belief: Belief) -> Reading:
    """Its label is from a remark right after it, or else from the last sentence between `start` and it."""
    if start and (remark := REMARK.match(text, start, found.start)):
        start = remark.end()
    before = re.sub(r"```\w*", "", text[max(start, found.start - LONGEST_LEAD) : found.start])
    sentences = [re.sub(r"^[\W\d]+|\W+$", "", part) for part in re.split(r'\n|[.!?;] |\}|",', before)]
    lead = next(filter(None, reversed(sentences)), "")
    remark = REMARK.match(text, found.end)
    label = (remark and _meaning(remark[1].strip("()"))) or _meaning(lead)
    is_set_off = re.search(r'(?:[.!?:\n]|",)\W*$', before) is not None
    is_introduced = re.search(r'(?:[.!?]|",)\W*$', before) is None
    is_past = is_introduced and PAST_LEAD.search(lead) is not None
    return Reading(found, belief, label, lead, is_set_off, is_past)


def _meaning(words: str) -> Tense:
    return next((label for label, pattern in LABELS if pattern.search(words.lower().replace("_", " "))), None)
