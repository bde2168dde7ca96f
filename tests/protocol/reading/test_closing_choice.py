"""Answers that stand in a tag or in a reply's last sentence, with no "Answer:" before them."""

import pytest

from alphalaw.protocol.reading.answers import read_long_answer, read_open_answer, read_option
from alphalaw.protocol.replies import Choice

METALS = ["tin", "lead", "zinc", "mercury"]


def reply(text, finish="stop"):
    return Choice(text, finish, {})


@pytest.mark.parametrize(
    "text",
    [
        "Only one of them is liquid (answer D).",
        "Only one of them is liquid (Answer D)",
        "It does not freeze at room temperature (option D).",
        "It is the liquid one. (D)",
        "It is the liquid one.\n\n**(D)**",
        "My verdict: [[D]]",
        "Heat rules out the others, which leaves option D.",
        "Options A, B and C are solid. That leaves us with option D.",
        "Option A is not liquid, so it must be option D.",
        "A melting point of 234 K corresponds to option (D).",
        "It melts at -39 °C, which matches choice D.",
        "It is liquid.\nOption D.",
        "Tin is solid. Therefore, option D is the correct answer.",
        "So D is correct.",
        "The correct option is (D) mercury.",
        "The correct option is D. Mercury",
        "Final choice: D",
        "Answer - D",
        "Therefore, option D is the most accurate description.",
        "Options A and B are solid, making option D the correct answer.",
        "So the most accurate statement about these metals is:\n\n(D) Mercury",
        "You might expect a solid, but it is not one. (D)",
        "Old thermometers hold the liquid one (D).",
        "So the answer to the question is (D) the liquid one.",
        "The best option is (D). (X)",
        "Having read the other agents' replies, I still choose option D.",
        "It is denser than water, and some people may fear it (answer D).",
        "Therefore it is option D: mercury.",
        "That gives us option D.\n\nI hope that helps!",
        "I'll go with D.",
        "Agent 2 prefers option A, but I stand by option D.",
        "It is liquid. <ans>D</ans>",
        "<ANSWER>\n(D)\n</ANSWER> I hope that helps.",
        "<final_answer>mercury</final_answer>",
        "[ANSWER]D[/ANSWER]",
        "Answer: D\nIt is the liquid one (option D).",
        "Answer: D\nIt is liquid, like molten carbon (C).",
        "The correct answer is the liquid one, option D.",
        "My answer remains the same: option D.",
        "Thus the answer is the liquid one (option D).",
    ],
)
def test_a_closing_choice_is_read(text):
    assert read_option(reply(text), METALS) == 3
    assert read_option(reply(text, "length"), METALS) is None


@pytest.mark.parametrize(
    "text",
    [
        "That rules out option D.",
        "It is not option D.",
        "It isn't (D).",
        "It is lead, not the liquid one (answer D).",
        "I would not choose option D.",
        "The only wrong one is option D.",
        "It is option A or option D.",
        "It is A or (D).",
        "Could it be option D?",
        "If it were liquid, it would be option D.",
        "The other agents chose option D.",
        "My first thought was option D.",
        "Now let me look at option D.",
        "I disagree that D is correct.",
        "One is soft (option A). One is heavy (option B). One is liquid (option D).",
        "(A)\n(B)\n(C)\n(D)",
        "That leaves option D. Wait, that cannot be right.",
        "Batteries use zinc (D).",
        "We need f(D).",
        "If it were liquid, I would choose option D.",
        "I have changed my mind about (D).",
        "A common error is option D.",
        "That leaves option F.",
        "I choose A or D.",
        "Answer: A. On reflection it is the liquid one (answer D).",
        "<think>That leaves option D.</think>",
    ],
)
def test_an_option_that_is_only_mentioned_is_not_chosen(text):
    assert read_option(reply(text), METALS) is None


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Six crates of four make <ans>24</ans>.", "24"),
        ("<ans> 24 </ans> jars in all", "24"),
        ("<ans>18</ans> was a slip: <ans>24</ans>", "24"),
        ("<Final Answer>\n24\n</Final Answer>", "24"),
        ("The answer is <ans>24</ans>", "24"),
        ("Two dozen (answer 24).", "24"),
        ("Two dozen (answer: 24).", "24"),
        ("6 * 4 = 24\n#### 24", "24"),
        ("Answer: [0, 1)", "[0, 1)"),
        ("<ans></ans>", None),
        ("#### 1\nCount the crates.", None),
        ("<ans>18</ans> Wait, I dropped a crate.", None),
    ],
)
def test_an_open_answer_in_a_tag_or_at_the_end_is_read(text, answer):
    assert read_open_answer(reply(text)) == answer


def test_a_grader_gets_all_that_a_tag_holds():
    answer = "No refund is due.\nThe order is too old."
    assert read_long_answer(reply(f"Let me check. <answer>{answer}</answer> Anything else?")) == answer
