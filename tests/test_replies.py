import json
import math
from collections import Counter
from string import ascii_uppercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alphalaw.protocol.beliefs import FAULTS, read_belief


def reply(text, finish="stop", **more):
    return {"choices": [{"message": {"content": text}, "finish_reason": finish, **more}]}


def stated(text, k=3, finish="stop"):
    return read_belief(reply(text, finish), "stated", k)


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
    ],
)
def test_ordinary_replies_are_read(text):
    assert stated(text).probabilities == pytest.approx([0.7, 0.2, 0.1])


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
        ('{"A": 0.8, "B": 0.2}', "missing option"),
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
    assert (stated(text).fault, stated(text).probabilities) == (fault, None)


def test_finish_reasons_count():
    whole = '{"A": 0.7, "B": 0.2, "C": 0.1}'
    assert stated(whole, finish="length").fault == "truncated"
    assert stated(None, finish="content_filter").fault == "refused"
    assert read_belief({"choices": []}, "stated", 3).fault == "empty"


@given(st.lists(st.integers(0, 50), min_size=2, max_size=26).filter(any), st.sampled_from([None, 2]), st.data())
def test_any_distribution_is_read_and_no_part_of_one_is(weights, indent, data):
    wanted = [weight / sum(weights) for weight in weights]
    text = json.dumps(dict(zip(ascii_uppercase, wanted, strict=False)), indent=indent)
    assert stated(text, len(wanted)).probabilities == pytest.approx(wanted)
    assert stated(text[: data.draw(st.integers(0, len(text) - 1))], len(wanted)).fault in ("truncated", "empty")


@given(
    st.lists(st.sampled_from(['"A"', '"B"', "{", "}", ":", ",", "0.5", "1", "%", "-", "e9", " ", "/", "0", "\0"]))
    | st.lists(st.text())
)
def test_any_text_gives_a_distribution_or_a_reason(parts):
    belief = stated("".join(parts), 2)
    assert belief.fault in FAULTS or sum(belief.probabilities) == pytest.approx(1)


def listed(*positions):
    tops = [[{"token": token, "logprob": math.log(chance)} for token, chance in top.items()] for top in positions]
    return {"content": [top[0] | {"top_logprobs": top} for top in tops]}


def logprobs(shape, **more):
    return read_belief(reply("A", logprobs=shape, **more), "logprobs", 3)


def test_spellings_add_up_and_look_alikes_do_not():
    belief = logprobs(listed({"A": 0.4, " A": 0.2, "B": 0.2, "a": 0.1, "\u0410": 0.05, "D": 0.04}))
    assert (belief.probabilities, belief.mass) == (pytest.approx([0.75, 0.25, 0]), pytest.approx(0.8))
    assert belief.unlisted == pytest.approx(0.05)


def test_only_a_lead_in_is_passed_over():
    letters = {"B": 0.7, "A": 0.2, "C": 0.1}
    assert logprobs(listed({"**": 0.9, "A": 0.1}, letters)).probabilities == pytest.approx([0.2, 0.7, 0.1])
    assert logprobs(listed({"Not": 0.9, "A": 0.1}, letters)).fault == "letter mass below 0.5"


def test_every_shape_of_logprobs_reads_alike():
    chances = {"A": 0.6, "B": 0.3, "C": 0.1}
    top = {token: math.log(chance) for token, chance in chances.items()}
    as_probs = [{"token": token, "prob": chance} for token, chance in chances.items()]
    for belief in (
        logprobs({"content": None, "tokens": ["A"], "token_logprobs": [-0.5], "top_logprobs": [top]}),
        logprobs({"tokens": ["A"], "top_logprobs": top}),
        logprobs({"tokens": ["A"]}, provider_specific_fields={"top_logprobs": top}),
        logprobs({"content": [{"token": "A", "top_probs": as_probs}]}),
    ):
        assert belief.probabilities == pytest.approx([0.6, 0.3, 0.1])


def test_broken_logprobs_are_not_numbers():
    assert logprobs(None).fault == "unparsable"
    assert logprobs({"top_logprobs": {"A": 0.7, "B": -2}}).fault == "unparsable"
    assert logprobs({"top_logprobs": {"A": 0.0, "B": 0.0}}).fault == "bad sum"
    assert logprobs({"top_logprobs": {"A": 0.0, "B": -9999, "C": -math.inf}}).probabilities == [1, 0, 0]


def test_real_replies(data):
    outcomes = Counter()
    for path in (data / "replies").glob("*.jsonl"):
        for row in map(json.loads, path.read_text().splitlines()):
            belief = stated(row["response"], len(row["labels"]))
            outcomes[row["shape"], belief.fault is None] += 1
            theirs = row["source_probs"] or []
            theirs = [float(value or 0) for value in (theirs.values() if isinstance(theirs, dict) else theirs)]
            if abs(sum(theirs) - 1) < 0.0501:
                assert [value * belief.mass for value in belief.probabilities] == pytest.approx(theirs)
            if belief.fault and row["shape"] not in ("empty", "unclosed", "no_brace"):
                is_cut_off = row["response"].count("{") > row["response"].count("}")
                assert belief.fault == ("truncated" if is_cut_off else "bad sum")
                assert is_cut_off or abs(belief.mass - 1) > 0.05
    assert outcomes["json_sum1", True] == 382
    assert outcomes["unclosed", True] == outcomes["no_brace", True] == outcomes["empty", True] == 0
