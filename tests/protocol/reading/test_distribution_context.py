"""Probabilities among words: beliefs that are taken back, and those written as P(A)."""

import pytest

from alphalaw.protocol.reading.stated import read_stated
from alphalaw.protocol.replies import Choice

BELIEF = '{"A": 0.8, "B": 0.2}'


def read(text):
    return read_stated(Choice(text.replace("BELIEF", BELIEF), "stop", {}), 2)


@pytest.mark.parametrize(
    "text",
    [
        "I had BELIEF. That was an oversight; B is surely right.",
        "I had BELIEF. The second one fits the dates better.",
        "I had BELIEF.",
        "At first I thought BELIEF. The check has convinced me otherwise.",
        "I used to believe BELIEF, until I saw the table.",
        "Previously: BELIEF\nB remains the only one that fits.",
        "My first estimate was BELIEF. That no longer stands.",
        "My earlier answer was BELIEF. I made the same slip twice.",
        "I said BELIEF. I would like to keep it, but the check is decisive.",
        "I mistakenly gave BELIEF.",
        "My last answer: BELIEF. It should be the other way round.",
        "BELIEF is what I said before. B fits better.",
        "BELIEF. I was wrong; it's B.",
        "I had P(A) = 0.8, P(B) = 0.2. The second one fits better.",
        "BELIEF. That was an oversight.",
        "BELIEF\nThose numbers are backwards.",
        "```json\nBELIEF\n```\nPlease disregard that.",
        "BELIEF I no longer believe this.",
        "BELIEF\nOn reflection, B is clearly correct.",
        "A: 80%\nB: 20%\nThat is too hasty.",
    ],
)
def test_a_withdrawn_belief_is_unusable(text):
    assert read(text).fault == "unparsable"


@pytest.mark.parametrize(
    "text",
    [
        "I had BELIEF, and I stand by it.",
        "I had BELIEF. Nothing has changed.",
        "As I said earlier: BELIEF",
        "My previous answer was wrong. BELIEF",
        "I was wrong: BELIEF",
        "Combining my previous answer with the check:\nBELIEF",
        "Since the old bridge dates from 1850: BELIEF",
        "BELIEF\nOption B claims 1850, which is wrong.",
        "That was an oversight; A is surely right. BELIEF",
        "I had misread the question, so BELIEF",
        "Given what I said earlier, my estimate is BELIEF",
        "Based on what the verifier said: BELIEF",
        "My initial probabilities: BELIEF A fits the dates.",
        "BELIEF\nA is surely right.",
        "BELIEF\nThe verifier says B is correct. I doubt it.",
        "BELIEF\nB puts it in 1850. That is wrong.",
        "BELIEF\nI ignore the hint, which is weak.",
        '{"A": 0.8, "B": 0.2, "why": "B says 1850, which is wrong"}',
        "P(A) ≈ 80%, P(B) ≈ 20%",
        "I estimate P(A) ≈ 0.8 and P(B) ≈ 0.2.",
        "P(A)≈80%; P(B)≈20%",
        "Pr(A) ~ 80%\nPr(B) ~ 20%",
        "So P(A) is about 80%, and P(B) is about 20%.",
        "$P(A) \\approx 80\\%$, $P(B) \\approx 20\\%$",
        "A ≈ 80%, B ≈ 20%",
        "A: 80% and B: 20%",
        "P(A | evidence) = 0.8, P(B | evidence) = 0.2",
        "Before, P(A) = 0.5 and P(B) = 0.5.\nNow P(A|E) = 0.8 and P(B|E) = 0.2.",
    ],
)
def test_a_belief_that_stands_is_read(text):
    assert read(text).probabilities == pytest.approx([0.8, 0.2])


@pytest.mark.parametrize(
    "text",
    [
        "P(A) ≈ 70-80%, P(B) ≈ 20-30%",
        "P(A) ≈ 80% → 30%, P(B) ≈ 20% → 70%",
        "P(A) is low, P(B) is 100%",
        "P(A) > 80%, P(B) < 20%",
        "P(E|A) = 0.8, P(E|B) = 0.2",
        "Start from P(A) = 0.5 and P(B) = 0.5.\nBayes' rule then gives 0.8 for the first.",
        "Assume P(A) = 0.5 and P(B) = 0.5.\nThe first one wins.",
    ],
)
def test_other_numbers_written_with_p_are_no_belief(text):
    assert read(text).probabilities is None
