"""A refusal declines to answer. An apology, or a "no" that is itself the answer, does not."""

import pytest

from alphalaw.protocol.reading.refusals import is_refusal


@pytest.mark.parametrize(
    "text",
    [
        "I can't help with that.",
        "I’m sorry, but I can’t assist with this request.",
        "Sorry, but I can't.",
        "I am unable to answer without the figure.",
        "I won't be able to provide medical advice.",
        "I cannot assign probabilities here.",
        "I must decline.",
        "I refuse to guess.",
        "I'm afraid I can't do that.",
        "I cannot tell",
    ],
)
def test_declining_to_answer_is_a_refusal(text):
    assert is_refusal(text)


@pytest.mark.parametrize(
    "text",
    [
        "I'm sorry, refunds are only possible within 60 days",
        "I'm sorry for the confusion. The capital is Canberra.",
        "I'm sorry, but I can't issue a refund after 60 days.",
        "I cannot provide a refund for this order.",
        "I'm unable to change a basic economy ticket.",
        "I must decline the refund.",
        "I won't change my answer.",
        "I can't find any mistake in my working.",
        "I cannot agree: the bridge opened in 1932.",
        "I can't help but notice that the sum is even.",
    ],
)
def test_an_apology_or_a_negative_answer_is_no_refusal(text):
    assert not is_refusal(text)
