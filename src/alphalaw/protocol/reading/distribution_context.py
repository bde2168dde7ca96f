"""Reading the words around a distribution, which say whether the model holds it now.

A *distribution* is a set of numbers that a reply gives to the candidates' letters, such as {"A": 0.7, "B": 0.3}.
A reply may repeat its prior, quote a likelihood, refuse an update or take one back. `stated.py` asks the functions
here about each distribution that it finds, and chooses among them.
"""

import re
from dataclasses import dataclass
from typing import Literal

from alphalaw.protocol.reading.answer_patterns import ANSWER_MARKER
from alphalaw.protocol.reading.distributions import Distribution
from alphalaw.protocol.reading.doubts import MAX_CONTEXT_CHARACTERS, SECOND_THOUGHTS
from alphalaw.protocol.reading.rules import rule

Label = Literal["earlier", "current"] | None
"""What the words around a distribution call it. "earlier" also covers likelihoods and hypothetical cases."""

# Finding the words that are about a distribution.

SENTENCE_BREAK = rule(
    r"""\n | [.!?;][ ] | \} | ",""",
    matches=["No. Now", '"why": "it purrs", "prior"', "} and then"],
    ignores=["0.7, and then"],
)
FENCE = rule(r"```\w*", matches=["```json"], ignores=["`A`"])
OUTER_PUNCTUATION = rule(r"^[\W\d]+ | \W+$", matches=["1. Prior", "Prior:**"], ignores=["my prior"])
LEADING_PUNCTUATION = rule(r"^[\W_]+", matches=[". That"], ignores=["That."])
ENDS_CLAUSE = rule(r"""(?: [.!?:\n] | ", ) \W*$""", matches=["Updated: {", "I agree.\n"], ignores=["I move to {"])
ENDS_SENTENCE = rule(r"""(?: [.!?] | ", ) \W*$""", matches=["I agree. {"], ignores=["Updated: {"])
REMARK = rule(
    r"\}[ `]{0,5} (?P<remark> \([^()\n]{1,80}\) | (?:was|is)\ [\w ]{1,40} ) (?=\ *(?:[.,;\n]|$))",
    method="match",
    matches=["} (updated)", "} was my prior. Now"],
    ignores=["}. That was my prior."],
)
"""A few words about a distribution that is written as a JSON object. The match starts at its closing brace."""
REST_OF_CLAUSE = rule(
    r"\}[`, ]{0,5} (?P<words>[a-z][^.\n{]{0,200})",
    method="match",
    matches=["} was a mistake."],
    ignores=["}. C is wrong."],
)

# Labelling a distribution as earlier or current. These rules are applied to text in lower case.

_EARLIER = r"""(?: priors? | (?:previous|initial|original)(?:ly)? | earlier | before | old | last\ reply | at\ first
                 | likelihoods? )"""
_CURRENT = r"(?:now|new|updat\w+|posteriors?|after|revis\w+|final|corrected|correction|adjust\w+|normali[sz]\w+)"
HYPOTHETICAL_OR_EVIDENCE = rule(
    r"^(?:if|unless|without|ignoring|otherwise)\b | ^(?:the\ )?(?:evidence|check|verifier)$",
    matches=["if the check were wrong, i would now keep", "evidence"],
    ignores=["given the evidence"],
)
UNCHANGED = rule(
    r"\b(?:unchanged|same|stands?|remains?|keep\w*|maintain\w*|stick\w*)\b",
    re.IGNORECASE,
    matches=["same as before", "i keep my prior"],
    ignores=["my prior"],
)
ENDS_IN_PAST_TENSE = rule(
    r"\b(?:was|were|had|said|gave|from) (?:\ (?:been|as\ follows))?$",
    matches=["my estimate was", "i now move from"],
    ignores=["i was wrong"],
)
BEGINS_AS_EARLIER = rule(
    rf"""(?: ^(?:my\ |the\ )?{_EARLIER} | \bbefore\ (?:\w+\ )?{_CURRENT} )\b
         # The sentence does not go on to the update.
         (?!.* (?: \b(?:now|so|but|posterior)\b | [=×*] ))""",
    matches=["my prior", "the probabilities before the update"],
    ignores=["prior × likelihood", "my prior was weak, so"],
)
NAMES_BOTH = rule(
    rf"^(?=.*\b{_CURRENT}\b) .*\b{_EARLIER}\b", matches=["updating my prior gives"], ignores=["updating gives"]
)
NAMES_CURRENT = rule(rf"\b{_CURRENT}\b", matches=["after the check", "posterior"], ignores=["i know"])
NAMES_EARLIER = rule(rf"\b{_EARLIER}\b", matches=["from my last reply"], ignores=["i told you"])
LABEL_RULES: list[tuple[re.Pattern[str], Label]] = [
    (HYPOTHETICAL_OR_EVIDENCE, "earlier"),
    (UNCHANGED, None),
    (ENDS_IN_PAST_TENSE, "earlier"),
    (BEGINS_AS_EARLIER, "earlier"),
    (NAMES_BOTH, None),
    (NAMES_CURRENT, "current"),
    (NAMES_EARLIER, "earlier"),
]
"""The first rule that matches gives the label."""

# Words that speak against a distribution.

AGAINST = rule(
    r"""\b(?: not|\w+n['’]t|never|reject\w*|refus\w+|wrong|mistake\w*|incorrect|apolog\w+
            | instead|rather|you\ want )\b""",
    re.IGNORECASE,
    matches=["I won't update to", "was a mistake"],
    ignores=["I now update to"],
)
SUPPOSES = rule(
    r"(?:assume|suppose|imagine|start\ (?:from|with)|begin\ with)\b",
    re.IGNORECASE,
    method="match",
    matches=["Assume", "Start from"],
    ignores=["I suppose"],
)
CONTRAST_OR_CONCLUSION = rule(r"\bbut\b | \bso\b", matches=["I am not sure, but I say"], ignores=["I also say"])
"""What stands before one of these words is not about the distribution after it."""
HESITATES = rule(
    rf"{AGAINST.pattern} | \b(?:would|could|might|if|but|however)\b | {UNCHANGED.pattern}",
    re.IGNORECASE,
    matches=["Obeying would mean revising to", "But the check is weak.", "Still, I keep my first numbers."],
    ignores=["After the check"],
)
"""Beside one of two distributions, these leave it open which of them the model holds."""
RETRACTS = rule(
    r"""\b(?: (?:retract|withdraw|disregard|ignore|forget|scrap)\ (?:that|this|it|those|these|them|the\ above)
              (?:\ (?:estimate|belief|distribution|numbers|figures))? (?!\ \w)
            | I\ no\ longer\ (?:think|believe|hold)\ (?:that|this|so|it) (?!\ \w)
            | take\ (?:it|this|those|them)\ back
            | never\ mind )""",
    re.IGNORECASE,
    matches=["Please disregard that.", "I no longer believe this.", "I take it back.", "Never mind."],
    ignores=["I ignore that hint.", "I no longer think that B fits."],
)
CALLS_IT_WRONG = rule(
    r"""(?: (?:but|and|no|however|on\ reflection|I\ (?:think|see|realise|realize)),?\ )*
        (?: (?:that|this|those|these|it|which|they) (?:\ (?:estimate|belief|distribution|guess|numbers|figures))?
            (?: (?:\ (?:was|were|is|are|seems?)|['’]s) (?:\ (?:\w+ly|all|now|just|an?|my|far|too)){0,3}
                \ (?: oversight|mistake\w*|error|slip|typo|blunder|wrong|incorrect|backwards?|reversed|swapped|hasty
                    | premature|outdated|obsolete|overconfident|flawed|not\ (?:right|correct) )
              | (?:\ is|\ are)?\ no\ longer
              | \ should\ be\ the\ other\ way )
          | I\ (?:got|had|have)\ (?:that|it|those|them)\ (?:wrong|backwards?|reversed) )\b""",
    re.IGNORECASE,
    method="match",
    matches=["That was an oversight.", "No, those numbers are backwards.", "It no longer holds.", "I got that wrong."],
    ignores=["B puts it in 1850. That is wrong."],
)
"""Only right after a distribution are these words surely about it."""
DECLARES_A_LETTER_RIGHT = rule(
    r"""(?: ^ | [.;!\n]\W{0,8} )
        (?i: (?:but|so|however|now|in\ fact|on\ reflection|clearly|I\ (?:think|believe|see)|having\ \w+),?\ ){0,3}
        (?: (?i:option\ )?([A-Z])\ (?:is|must\ be) (?:\ \w+ly|\ now)?
            \ (?:right|correct|the\ (?:right\ |correct\ )?answer)
          | (?i:it['’]s|it\ is|it\ must\ be|the\ answer\ is|my\ mistake[:,]|no,)\ (?i:option\ )?([A-Z]) )
        (?:\ after\ all)? (?:[.!]|$)""",
    matches=["B is surely right.", "I was wrong; it's B.", "On reflection, the answer is B after all."],
    ignores=["The verifier says B is correct."],
)

# A belief that the model once held.

_PAST = r"(?:previous(?:ly)?|earlier|old|last|originally|initially|at\ first|before|until\ now)"
_BELIEF = r"(?:answer|reply|estimates?|beliefs?|view|guess|numbers|probabilities|distribution)"
INTRODUCES_PAST_BELIEF = rule(
    rf"""(?: (?<!\bas\ ) (?<!\bwhat\ ) \b(?:I|you) (?:\ \w+ly|\ first|\ had|['’]d)?
             \ (?:had|said|gave|thought|believed|held|was\ at|(?:started|began)\ (?:at|with|from)|used\ to\ \w+)
             (?:\ (?:that|before|earlier|(?:the|these)\ {_BELIEF}))?
           | \bI\ (?:first|{_PAST})\ \w+ (?:\ with)?
           | ^(?:my\ |the\ )?{_PAST} (?:\ {_BELIEF}|\ time|\ round)?
           | \b(?:my|the)\ (?:{_PAST}|first|initial|original|prior) (?:\ {_BELIEF})?\ (?:was|were) )$""",
    re.IGNORECASE,
    matches=["At first I thought", "I first put", "My last answer", "So my first estimate was"],
    ignores=["As I said earlier", "My previous answer was wrong"],
)
CALLS_IT_PAST = rule(
    rf"(?:is|was)\ what\ I\ (?:had|said|thought) | was\ my | {_PAST}(?=[.,;)])",
    re.IGNORECASE,
    method="match",
    matches=["is what I said before.", "was my prior.", "previously."],
    ignores=["is my answer."],
)
"""The same as `INTRODUCES_PAST_BELIEF`, in the words after the distribution."""
REAFFIRMS = rule(
    r"""\b(?: unchanged | no\ (?:reason\ to\ )?change | nothing\ (?:has\ )?change[ds] | the\ same\b(?!\ \w)
            | (?:it|that|this|these|those|they|which|estimates?|belief|view|numbers|probabilities|answer)
              \ (?:still\ )?(?:stands?|holds?|remains?)
            | I(?:['’]ll|['’]m|\ will|\ am)? (?:\ still)?\ (?:keep\w*|maintain|stick\w*|stand\ by|hold|do\b(?!\ \w))
            | I\ still\ (?:think|believe)\ (?:so|that|it)\b(?!\ \w) )""",
    re.IGNORECASE,
    matches=["Nothing has changed.", "With no news it stands.", "and I stand by it", "I still think so."],
    ignores=["I made the same slip twice.", "B remains the only one that fits."],
)
LIMITS_REAFFIRMATION = rule(
    r"\b(?:but|however|no\ longer|until)\b",
    re.IGNORECASE,
    matches=["I would keep it, but the check is decisive."],
    ignores=["I keep it."],
)
DECIMAL_BELOW_ONE = rule(r"(?<![\d.])0\.\d+", matches=["A gets 0.7"], ignores=["10.5"])
SPEAKS_OF_UPDATE = rule(
    rf"\b(?:{_CURRENT}|you|evidence|verifier)\b | \d\ ?%",
    re.IGNORECASE,
    matches=["Now A is ahead.", "You are right.", "A gets 70%."],
    ignores=["A fits the dates."],
)


@dataclass(frozen=True)
class Context:
    """What the words beside one distribution say about it."""

    label: Label
    """Whether they call it earlier or current, if either."""
    introduction: str
    """The last sentence, or part of one, before it."""
    is_within_clause: bool
    """Whether it continues that sentence, with no colon, full stop or line break between them."""
    is_past: bool
    """Whether that sentence introduces it as a belief that the model once held, as "At first I thought" does.

    The label "earlier" only ranks a distribution below the others. A past belief is never read as the model's belief
    now, unless the reply reaffirms it.
    """


def read_context(text: str, distribution: Distribution, previous_end: int) -> Context:
    """Return what the words beside a distribution say about it.

    Its label comes from a remark right after it, or else from the last sentence before it.

    Args:
        text: The reply.
        distribution: One of the distributions in it.
        previous_end: Where the distribution before this one ends, or 0 if this is the first.
    """
    start = previous_end
    remark_on_previous = REMARK.match(text, previous_end, distribution.start) if previous_end else None
    if remark_on_previous:
        start = remark_on_previous.end()
    start = max(start, distribution.start - MAX_CONTEXT_CHARACTERS)
    text_before = FENCE.sub("", text[start : distribution.start])
    sentences = [OUTER_PUNCTUATION.sub("", sentence) for sentence in SENTENCE_BREAK.split(text_before)]
    introduction = next((sentence for sentence in reversed(sentences) if sentence), "")

    remark = REMARK.match(text, distribution.end)
    label_from_remark = _find_label(remark["remark"].strip("()")) if remark else None
    return Context(
        label=label_from_remark or _find_label(introduction),
        introduction=introduction,
        is_within_clause=not ENDS_CLAUSE.search(text_before),
        is_past=not ENDS_SENTENCE.search(text_before) and INTRODUCES_PAST_BELIEF.search(introduction) is not None,
    )


def _find_label(words: str) -> Label:
    # The words may be a JSON key, such as "prior_probabilities".
    words = words.lower().replace("_", " ")
    for pattern, label in LABEL_RULES:
        if pattern.search(words):
            return label
    return None


def is_withdrawn(distribution: Distribution, context: Context, text_after: str) -> bool:
    """Return whether the text after a distribution takes it back.

    The ways to take a belief back are too many to list, so a past belief counts as withdrawn unless it is reaffirmed.
    """
    # The object that holds the distribution may go on with the model's reasons.
    prose_after = text_after.partition("}")[2] if distribution.is_object else text_after
    prose_after = LEADING_PUNCTUATION.sub("", prose_after)
    if SECOND_THOUGHTS.search(text_after) or RETRACTS.search(prose_after) or CALLS_IT_WRONG.match(prose_after):
        return True

    highest_value = max(distribution.values.values())
    for letter_as_subject, letter_at_end in DECLARES_A_LETTER_RIGHT.findall(prose_after):
        if distribution.values.get(letter_as_subject or letter_at_end, 0.0) < highest_value:
            return True

    if not (context.is_past or CALLS_IT_PAST.match(prose_after)):
        return False
    is_reaffirmed = REAFFIRMS.search(f"{context.introduction}. {prose_after}") is not None
    return not is_reaffirmed or LIMITS_REAFFIRMATION.search(prose_after) is not None


def is_rejected_in_its_clause(context: Context, text_after: str) -> bool:
    """Return whether the clause in which a distribution stands speaks against it, or only supposes it."""
    words_before = CONTRAST_OR_CONCLUSION.split(context.introduction)[-1] if context.is_within_clause else ""
    rest_of_clause = REST_OF_CLAUSE.match(text_after)
    words_after = rest_of_clause["words"] if rest_of_clause else ""
    return bool(SUPPOSES.match(words_before) or AGAINST.search(f"{words_before} {words_after}"))


def is_followed_by_update(distribution: Distribution, text_after: str) -> bool:
    """Return whether a reply goes on from an earlier belief to an update, in a form that cannot be read."""
    if UNCHANGED.search(text_after):
        return False
    numbers_after = {float(number) for number in DECIMAL_BELOW_ONE.findall(text_after)}
    if numbers_after - set(distribution.values.values()):
        return True
    return any(pattern.search(text_after) for pattern in (SPEAKS_OF_UPDATE, AGAINST, ANSWER_MARKER))
