"""Reading a distribution over candidates from a reply, or the reason why there is none."""

from alphalaw.protocol.logprobs import read_logprobs
from alphalaw.protocol.replies import Json, choices
from alphalaw.protocol.stated import read_stated
from alphalaw.study.belief import Belief

FAULTS = {
    "empty": "it was empty",
    "truncated": "it was cut off, so keep it short",
    "refused": "it declined to answer",
    "unparsable": "it did not hold exactly one set of probabilities",
    "missing option": "it left out a letter",
    "bad sum": "its probabilities did not sum to 1",
    "letter mass below 0.5": "it did not begin with one of the letters",
}
"""Each fallback reason, and how a second asking names it. The wording is part of that call's key."""


def read_belief(reply: Json, elicitation: str, k: int) -> Belief:
    choice = choices(reply)[0]
    if choice.is_refused:
        return Belief(fault="refused")
    return read_stated(choice, k) if elicitation == "stated" else read_logprobs(choice, k)
