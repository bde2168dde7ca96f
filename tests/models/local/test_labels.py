"""A local labeller's reply is held to the form of a label."""

import pytest

from alphalaw.protocol.elicitations import ELICITATIONS
from local_requests import chat

pytestmark = pytest.mark.xdist_group("local")


def test_even_a_model_with_random_weights_writes_a_readable_label(save, runner):
    save()
    parameters = ELICITATIONS["label"].request_parameters(0, top_logprobs=0, accepts_schema=True)

    reply = runner.ask(chat("Label it."), **parameters | {"n": 8, "temperature": 100, "max_tokens": 60})

    labels = {ELICITATIONS["label"].read({"choices": [choice]}, ()).label for choice in reply["choices"]}
    assert None not in labels and len(labels) > 1
