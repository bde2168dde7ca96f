"""Reading the probabilities that a reply writes out.

`distributions.py` finds every distribution in the reply, and `distribution_context.py` reads the words around each.
This module chooses the one that is the model's belief now. Where that is in doubt, the reply is unparsable.

A distribution is called an *object* if it is written like {"A": 0.7, "B": 0.3}, and a *list* if like "A: 70%, B: 30%".
"""

from dataclasses import dataclass
from string import ascii_uppercase as LETTERS

from alphalaw.protocol.reading.distribution_context import (
    HESITATES,
    Context,
    is_followed_by_update,
    is_rejected_in_its_clause,
    is_withdrawn,
    read_context,
)
from alphalaw.protocol.reading.distributions import Distribution, find_distributions, letters_without_number
from alphalaw.protocol.reading.refusals import is_refusal
from alphalaw.protocol.reading.thinking import without_thinking
from alphalaw.protocol.replies import Choice
from alphalaw.study.belief import SUM_TOLERANCE, Belief, build_stated_belief

FLOAT_TOLERANCE = 1e-9


@dataclass(frozen=True)
class _Statement:
    """One distribution in a reply."""

    distribution: Distribution
    """Its numbers, and where they stand."""
    belief: Belief
    """What the reply is read as if this distribution is chosen. It may be a fault, such as a bad sum."""
    context: Context
    """What the words around it say."""

    @property
    def is_partial(self) -> bool:
        """Whether it leaves out a letter."""
        return self.belief.fault == "missing option"

    @property
    def is_earlier(self) -> bool:
        """Whether it is called a prior, a likelihood or a hypothetical case."""
        return self.context.label == "earlier"


def read_stated(choice: Choice, k: int) -> Belief:
    """Return the probabilities that a reply gives to the first `k` letters, or the fault that it has."""
    if choice.is_truncated:
        return Belief(fault="truncated")
    if not choice.text.strip():
        return Belief(fault="empty")

    text = without_thinking(choice.conclusion).strip()
    distributions = find_distributions(text)
    if _ends_inside_an_object(text, distributions):
        return Belief(fault="truncated")
    if not distributions:
        return Belief(fault="refused" if is_refusal(text) else "unparsable")

    unreadable_letters = letters_without_number(text)
    statements = []
    previous_end = 0
    for distribution in distributions:
        belief = _to_belief(distribution, k, unreadable_letters)
        statements.append(_Statement(distribution, belief, read_context(text, distribution, previous_end)))
        previous_end = distribution.end
    return _choose_belief(statements, text)


def _ends_inside_an_object(text: str, distributions: list[Distribution]) -> bool:
    """Return whether an object is never closed, which shows a truncation that the server did not report."""
    if "{" not in text:
        return False
    object_ends = [distribution.end for distribution in distributions if distribution.is_object]
    last_offset_in_object = max([text.rfind("{"), *object_ends])
    return last_offset_in_object > text.rfind("}")


def _to_belief(distribution: Distribution, k: int, unreadable_letters: set[str]) -> Belief:
    """Return a distribution as a belief over the first `k` letters."""
    letters = LETTERS[:k]
    numbers = [distribution.values.get(letter, 0.0) for letter in letters]
    # Only an object's numbers can be percentages without a sign. In a list they may be the options themselves.
    sums_to_100 = abs(sum(numbers) - 100) <= 100 * SUM_TOLERANCE
    if sums_to_100 and distribution.is_object and not distribution.has_percent_signs:
        numbers = [number / 100 for number in numbers]

    # A letter that is left out has probability 0 only if the others use up all of the probability.
    missing_letters = set(letters) - set(distribution.values)
    if missing_letters:
        sums_to_1 = abs(sum(numbers) - 1) < FLOAT_TOLERANCE
        if missing_letters & unreadable_letters or not sums_to_1 or _may_be_equations(distribution):
            return Belief(fault="missing option")

    if any(value for letter, value in distribution.values.items() if letter not in letters):
        return Belief(fault="unparsable")
    return build_stated_belief(numbers)


def _may_be_equations(distribution: Distribution) -> bool:
    """Return whether a partial list may be the solution of a problem, as "B = 1" and "A = 0, B = 1" may."""
    values = distribution.values.values()
    return not distribution.is_object and (len(values) == 1 or min(values) <= 0)


def _choose_belief(statements: list[_Statement], text: str) -> Belief:
    """Return the belief that the reply ends up with: the last that is not called earlier, unless it is in doubt."""
    contenders = [statement for statement in statements if not _is_part_of_reasoning(statement, statements, text)]
    not_earlier = [statement for statement in contenders if not statement.is_earlier]
    chosen = not_earlier[-1] if not_earlier else contenders[-1]
    # A rival is a usable distribution with other numbers.
    usable = [other for other in contenders if other.belief.probabilities is not None]
    rivals = [other for other in usable if other.belief.probabilities != chosen.belief.probabilities]
    later_rivals = [rival for rival in rivals if rival.distribution.start > chosen.distribution.start]
    end = later_rivals[0].distribution.start if later_rivals else len(text)
    text_after = text[chosen.distribution.end : end]

    if chosen.is_earlier:
        # The model may have repeated its prior, and then given its update in a form that we cannot read.
        has_other_belief = any(other.belief != chosen.belief for other in contenders)
        is_in_doubt = has_other_belief or is_followed_by_update(chosen.distribution, text_after)
    elif is_rejected_in_its_clause(chosen.context, text_after):
        is_in_doubt = True
    elif rivals:
        is_told_apart = chosen.context.label == "current" or all(rival.is_earlier for rival in rivals)
        # Words before a later rival are about that rival.
        words_after = "" if later_rivals else text_after
        is_in_doubt = not is_told_apart or HESITATES.search(f"{chosen.context.introduction} {words_after}") is not None
    else:
        is_in_doubt = False

    if is_in_doubt or is_withdrawn(chosen.distribution, chosen.context, text_after):
        return Belief(fault="unparsable")
    return chosen.belief


def _is_part_of_reasoning(statement: _Statement, statements: list[_Statement], text: str) -> bool:
    """Return whether these numbers only stand in the prose around a full distribution.

    They may be one letter's probability that the prose repeats, or the options themselves.
    """
    complete = [other for other in statements if not other.is_partial]
    full_distributions = [other.distribution for other in complete if not other.is_earlier]
    if statement.is_partial:
        return _only_repeats_a_part(statement, full_distributions, text)

    # A list is ignored if a full object follows it. A list after the last such object is ignored only if it has a
    # fault and the words around it do not call it current.
    objects = [distribution for distribution in full_distributions if distribution.is_object]
    if statement.distribution.is_object or not objects:
        return False
    is_before_object = statement.distribution.start < objects[-1].start
    return is_before_object or (statement.belief.fault is not None and statement.context.label != "current")


def _only_repeats_a_part(statement: _Statement, full_distributions: list[Distribution], text: str) -> bool:
    """Return whether a partial distribution can be passed over, because it changes no full one."""
    partial = statement.distribution
    preceding = [distribution for distribution in full_distributions if distribution.start < partial.start]
    if not preceding:
        return bool(full_distributions)

    previous = preceding[-1]
    is_in_same_object = partial.is_object and "}" not in text[previous.end : partial.end]
    has_new_values = any(previous.values.get(letter) != value for letter, value in partial.values.items())
    is_update = statement.context.label == "current" and has_new_values
    return not is_in_same_object and not is_update
