"""Reading an answer or a distribution over candidates from a reply, or the reason why there is none."""

from collections.abc import Sequence

from alphalaw.protocol.reading.answers import read_long_answer, read_open_answer, read_option, with_marker
from alphalaw.protocol.reading.logprobs import read_logprobs
from alphalaw.protocol.reading.stated import read_stated
from alphalaw.protocol.replies import Json, choices
from alphalaw.study.belief import Belief

FAULT_EXPLANATIONS = {
    "empty": "it was empty",
    "truncated": "it was cut off, so keep it short",
    "refused": "it declined to answer",
    "unparsable": "it did not hold exactly one set of probabilities",
    "missing option": "it left out a letter",
    "bad sum": "its probabilities did not sum to 1",
    "no answer": "it did not end with one clear answer",
    "letter mass below 0.5": "it did not begin with one of the letters",
}
"""Each fallback reason, and how a second asking names it. The wording is part of that call's key."""


def read_belief(reply: Json, elicitation: str, k: int) -> Belief:
    choice = choices(reply)[0]
    if choice.is_refused:
        return Belief(fault="refused")
    return read_stated(choice, k) if elicitation == "stated" else read_logprobs(choice, k)


def read_answer(reply: Json, candidates: Sequence[str], *, is_long: bool = False) -> Belief:
    """One of the candidates; without any, an open answer."""
    choice = choices(reply)[0]
    if choice.is_refused or choice.is_truncated or not choice.conclusion:
        return Belief(fault="refused" if choice.is_refused else "truncated" if choice.is_truncated else "empty")
    if candidates:
        index = read_option(with_marker(choice, candidates), candidates)
        answer = None if index is None else candidates[index]
    else:
        answer = read_long_answer(choice) if is_long else read_open_answer(with_marker(choice))
    return Belief(answer=answer) if answer else Belief(fault="no answer")
