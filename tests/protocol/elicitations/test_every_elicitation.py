"""What must hold of every elicitation, so that a new one works in the rest of alphalaw."""

from typing import get_args

import pytest

from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.protocol.eliciting import FAULT_EXPLANATIONS
from alphalaw.study.settings import ElicitationName

CANDIDATES = ["tin", "lead", "zinc"]


def reply_with(text, **fields):
    return {"choices": [{"message": {"content": text}, **fields}]}


def test_the_settings_accept_every_elicitation_but_the_labellers():
    assert set(get_args(ElicitationName)) == set(ELICITATIONS) - {"label"}


@pytest.mark.parametrize("name", get_args(ElicitationName))
def test_an_elicitation_reads_its_own_example(name):
    elicitation = ELICITATIONS[name]
    text = elicitation.example_reply(len(CANDIDATES))
    logprobs = {"top_logprobs": {text: 0.0}} if elicitation.uses_logprobs else None

    belief = elicitation.read(reply_with(text, logprobs=logprobs), CANDIDATES)

    assert belief.answer_among(CANDIDATES) in CANDIDATES
    assert (belief.probabilities is not None) == elicitation.gives_probabilities


@pytest.mark.parametrize("name", ELICITATIONS)
@pytest.mark.parametrize("text", ["", "Hard to say."])
def test_an_unusable_reply_gets_a_fault_that_a_retry_can_explain(name, text):
    assert ELICITATIONS[name].read(reply_with(text), CANDIDATES).fault in FAULT_EXPLANATIONS
