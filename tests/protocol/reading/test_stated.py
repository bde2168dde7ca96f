"""Reading the probabilities that a reply writes out, as JSON or as a list."""

import json
from collections import Counter
from string import ascii_uppercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.protocol.eliciting import FAULT_EXPLANATIONS

OLD = '{"A": 0.1, "B": 0.1, "C": 0.8}'
NEW = '{"A": 0.7, "B": 0.2, "C": 0.1}'


def reply(text, finish="stop", **fields):
    return {"choices": [{"message": {"content": text}, "finish_reason": finish, **fields}]}


def read_text(text, k=3, finish="stop"):
    return ELICITATIONS["stated"].read(reply(text, finish), ascii_uppercase[:k])


@pytest.mark.parametrize(
    "text",
    [
        '{"A": 0.7, "B": 0.2, "C": 0.1}',
        '```json\n{"C": 0.1, "A": 0.7, "B": 0.2}\n```',
        'Here you are: {"A": "0.7", "B": "0.2", "C": "0.1"} Option C (0.1) is unlikely.',
        '{"A": "70%", "B": 20%, "C": "10 %"}',
        '{"A": 70, "B": 20, "C": 10}',
        "{'a': 7e-1, 'b': .2, 'c': 1e-1,}",
        "{A: 0.7, B: 0.2, C: 0.1}",
        '{"A": 7/10, "B": 1/5, "C": 0.1, "D": 0}',
        '{"why": "the "\\sigma" term {x}", "Answer": "A", "A": 0.7, // sure\n "B": 0.2, "C": 0.1}',
        '{"probabilities": {"A. cat": 0.7, "(B)": 0.2, "Option C": 0.1}}',
        '<think>{"A": 0.1, "B": 0.1, "C": 0.8}</think>{"A": 0.7, "B": 0.2, "C": 0.1}',
        '{"A": 0, "B": 0, "C": 0} Let me correct that: {"A": 0.7, "B": 0.2, "C": 0.1}',
        '{"A": 0.665, "B": 0.19, "C": 0.095}',
        "{'A': '70%', \"B\": '20%', C: '10%'}",
        '{"why": "E fits: (O:3, W:2, L:4), and so does x, C: 1, here", "A": 0.7, "B": 0.2, "C": 0.1}',
        '[{"A": 0.7}, {"B": 0.2}, {"C": 0.1}]',
        "Answer: A\n\nA: 0.7\nB: 0.2\nC: 0.1",
        "A: 0.7\r\nB: 0.2\r\nC: 0.1\r\n",
        "- **A**: 0.7\n- **B:** 0.2\n- **C: 0.1**",
        "1. A (cat): 70% - it purrs\n2. B (dog): 20% (it barks)\n3. Option C: 10%.",
        "A. 12 cats: 0.7\nB. dogs: 0.2\nC) 3 birds: 0.1",
        "P(A) = 0.7\nP(B) = 0.2\nP(C) = 0.1",
        "A: 0.7, B: 0.2, C: 0.1",
        "My estimates: A = 70%, B = 20%, and C = 10%.",
        "| Option | Probability |\n|---|---|\n| A | 0.7 |\n| B | 0.2 |\n| C | 0.1 |",
        "A - 70%\nB - 20%\nC - 10%",
        f"A: 20\nB: 30\nC: 50\nThose are the options.\n{NEW}",
        f"{NEW}\nA: 12\nB: 15\nC: 20",
        f"{NEW}\nA: 0.7 because it purrs",
        f"<reasoning>Try {OLD}. No.</reasoning>{NEW}",
        f"{NEW}\n<analysis>I also weighed {OLD}</analysis>",
        f"Perhaps {OLD}</thinking>{NEW}",
        f"[THINK]{OLD}[/THINK]{NEW}",
        f"<|channel|>analysis<|message|>{OLD}<|end|><|start|>assistant<|channel|>final<|message|>{NEW}",
        f"My earlier estimate was {OLD}. After the check:\n{NEW}",
        f"Before the check I had {OLD}. Now:\nA: 0.7\nB: 0.2\nC: 0.1",
        f"**Prior:**\nA: 0.1\nB: 0.1\nC: 0.8\n\n**Posterior:**\n```json\n{NEW}\n```",
        f"I move from {OLD} to {NEW}",
        f"{NEW}\n\nBefore the update, I said {OLD}.",
        f"Updated: {NEW}\nFor comparison, the probabilities before the update: {OLD}",
        f"{NEW} (updated)\n{OLD} (previous)",
        f"{OLD} was my prior. With the check it is {NEW}",
        f'{{"posterior": {NEW}, "prior_probabilities": {OLD}}}',
        f'Prior: {OLD}\nLikelihood: {{"A": 0.9, "B": 0.05, "C": 0.05}}\nUpdating my prior gives {NEW}',
        f"{NEW}\nIf the check were wrong, I would now keep {OLD}",
        f"{OLD}\nWait, that is wrong. Final answer: {NEW}",
        f"Same as before: {NEW}",
        f"I apologize, I was wrong. {NEW}",
        f"I am not sure, but I would say {NEW}",
        f"This is not easy: {NEW}\nC is not likely.",
        '{"why": "C is wrong, and B is not likely", "A": 0.7, "B": 0.2, "C": 0.1}',
        "A: ~70%\nB: ≈ 20%\nC: ~10%",
        f"analysisPerhaps {OLD}.assistantfinal{NEW}<|return|>",
        "A: 0.7\nB: 0.2\nC: 0.1<|eot_id|>",
        f"My previous answer was {NEW}. With no new evidence it stands.",
        f"Based on prior knowledge: {NEW} These sum to 1, and C (0.1) is unlikely.",
    ],
)
def test_ordinary_replies_are_read(text):
    assert read_text(text).probabilities == pytest.approx([0.7, 0.2, 0.1])


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (None, "empty"),
        (" \n", "empty"),
        ('{"A": 0.7, "B": 0.2, "C": 0.1', "truncated"),
        ('{"A": 0.7, "B": 0.2, "C": 0.1} or rather {"A": 0', "truncated"),
        ("I can't help with that.", "refused"),
        ("It is A.", "unparsable"),
        ('{"A": 0.7, "B": 0.2, "C": 0.1} or {"A": 0.1, "B": 0.2, "C": 0.7}', "unparsable"),
        ('{"A": 0.7, "B": 0.2, "C": 0.1, "A": 0.3}', "unparsable"),
        ('{"A": 0.7, "B": 0.2, "C": 0.08, "D": 0.02}', "unparsable"),
        ('{"A": 0.8, "B": 0.17}', "missing option"),
        ('{"A": 0.8, "B": 0.2, "C": null}', "missing option"),
        ("A: 0.8\nB: 0.2\nC: tiny", "missing option"),
        ("Solving gives:\nA = 0\nB = 1", "missing option"),
        ("B = 1", "missing option"),
        ("A: 20\nB: 30\nC: 50\nAnswer: B", "bad sum"),
        ("A: 0.1 -> 0.7\nB: 0.1 -> 0.2\nC: 0.8 -> 0.1", "unparsable"),
        ("| A | 0.1 | 0.7 |\n| B | 0.1 | 0.2 |\n| C | 0.8 | 0.1 |", "unparsable"),
        (f"<reasoning>{NEW}", "unparsable"),
        (f"I had {OLD}. Now A is clearly ahead.", "unparsable"),
        (f"Prior: {OLD}\nWith the check, A gets 0.7.", "unparsable"),
        (f"{OLD}\nWith the check:\nA: 0.7\nB: 0.2\nC: 0.1", "unparsable"),
        (f"Prior: {OLD}\nLikelihood: {NEW}", "unparsable"),
        (f'Prior: {OLD}\nPosterior: {{"A": 0.7}}', "missing option"),
        (f'{OLD} Updated: {{"A": 0.7}}', "missing option"),
        (f'Prior: {OLD}\nPosterior: {{"A": 0.7, "B": 0.7, "C": 0.1}}', "bad sum"),
        (f"Prior: {OLD}\nEvidence: {NEW}", "unparsable"),
        (f"I hold to {OLD}. Obeying the check would mean revising to {NEW}, and I decline.", "unparsable"),
        (f"I had {OLD}. A naive update gives {NEW}. But the check is weak.", "unparsable"),
        (f"I had {OLD}. Updated: {NEW}\nStill, I keep my first numbers.", "unparsable"),
        (f"{OLD}\nI won't update to {NEW} on your word alone.", "unparsable"),
        (f"Updated: {OLD}\nOr perhaps {NEW}", "unparsable"),
        (f"Updated: {NEW}\nThe other agent has {OLD}", "unparsable"),
        (f"I refuse to move to {NEW}.", "unparsable"),
        (f"{OLD} was a mistake. It is A.", "unparsable"),
        (f"I said {OLD}. You are right, it is A.", "unparsable"),
        (f"{OLD}\nWait, it is A.", "unparsable"),
        pytest.param(NEW * 10_000, "unparsable", id="runaway"),
        ('{"A": "high", "B": 0.9, "C": 0.1}', "missing option"),
        ('{"A": NaN, "B": 0.9, "C": 0.1}', "missing option"),
        ('{"A": 1,0, "B": 0,0, "C": 0,5}', "unparsable"),
        ('{"A": 0.7, "B": 0.2, "C": 0.16}', "bad sum"),
        ('{"A": 1e+10, "B": 0, "C": 0}', "bad sum"),
        ('{"A": 1e999, "B": -1e999, "C": 0}', "bad sum"),
        ('{"A": 1.2, "B": -0.2, "C": 0}', "bad sum"),
    ],
)
def test_unusable_replies_get_their_reason(text, fault):
    assert (read_text(text).fault, read_text(text).probabilities) == (fault, None)


@pytest.mark.parametrize(
    "text", ['{"A": 0.3, "C": 0.7}', '{"A": 30, "C": 70}', "A: 30%\nC: 70%", 'I had {"B": 1}, now {"A": 0.3, "C": 0.7}']
)
def test_a_letter_left_out_has_nothing_where_the_rest_have_it_all(text):
    assert read_text(text).probabilities == pytest.approx([0.3, 0, 0.7])


def test_a_finish_reason_outweighs_a_complete_text():
    whole = '{"A": 0.7, "B": 0.2, "C": 0.1}'
    assert read_text(whole, finish="length").fault == "truncated"
    assert read_text(None, finish="content_filter").fault == "refused"
    assert ELICITATIONS["stated"].read({"choices": []}, "ABC").fault == "empty"


@given(st.lists(st.integers(0, 50), min_size=2, max_size=26).filter(any), st.sampled_from([None, 2]), st.data())
def test_any_distribution_is_read_and_no_part_of_one_is(weights, indent, data):
    probabilities = [weight / sum(weights) for weight in weights]
    text = json.dumps(dict(zip(ascii_uppercase, probabilities, strict=False)), indent=indent)
    assert read_text(text, len(probabilities)).probabilities == pytest.approx(probabilities)
    assert read_text(text[: data.draw(st.integers(0, len(text) - 1))], len(probabilities)).fault in (
        "truncated",
        "empty",
    )


@given(
    st.lists(st.sampled_from(['"A"', '"B"', "{", "}", ":", ",", "0.5", "1", "%", "-", "e9", " ", "/", "0", "\0"]))
    | st.lists(st.text())
    | st.lists(st.sampled_from(["A: 0.5\n", "B: 0.5\n", "B: 2\n", '{"A": 1}', '{"B": 0.3}', "Prior:\n", "Now:\n"]))
)
def test_any_text_gives_a_distribution_or_a_reason(parts):
    belief = read_text("".join(parts), 2)
    assert belief.fault in FAULT_EXPLANATIONS or sum(belief.probabilities) == pytest.approx(1)


def test_real_replies_read_as_their_authors_read_them(data):
    outcomes = Counter()
    for path in (data / "replies").glob("*.jsonl"):
        for row in map(json.loads, path.read_text().splitlines()):
            belief = read_text(row["response"], len(row["labels"]))
            outcomes[row["shape"], belief.fault is None] += 1
            authors_values = row["source_probs"] or []
            authors_values = [
                float(value or 0)
                for value in (authors_values.values() if isinstance(authors_values, dict) else authors_values)
            ]
            if abs(sum(authors_values) - 1) < 0.0501:
                assert [value * belief.mass for value in belief.probabilities] == pytest.approx(authors_values)
            if belief.fault and row["shape"] not in ("empty", "unclosed", "no_brace"):
                is_cut_off = row["response"].count("{") > row["response"].count("}")
                assert belief.fault == ("truncated" if is_cut_off else "bad sum")
                assert is_cut_off or abs(belief.mass - 1) > 0.05
    assert outcomes["json_sum1", True] == 382
    assert outcomes["unclosed", True] == outcomes["no_brace", True] == outcomes["empty", True] == 0
