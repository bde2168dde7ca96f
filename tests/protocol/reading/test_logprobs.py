"""Reading a belief from the token probabilities of the option letters."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.protocol.eliciting import FAULT_EXPLANATIONS


def reply(text, finish="stop", **fields):
    return {"choices": [{"message": {"content": text}, "finish_reason": finish, **fields}]}


def openai_logprobs(*positions):
    """Return logprobs in OpenAI's shape, from each position's probabilities by token. The first token was drawn."""
    content = []
    for probabilities in positions:
        top = [{"token": token, "logprob": math.log(probability)} for token, probability in probabilities.items()]
        content.append(top[0] | {"top_logprobs": top})
    return {"content": content}


def read_logprobs(shape, **fields):
    return ELICITATIONS["logprobs"].read(reply("A", logprobs=shape, **fields), "ABC")


def test_spellings_add_up_and_look_alikes_do_not():
    belief = read_logprobs(openai_logprobs({"A": 0.4, " A": 0.2, "B": 0.2, "a": 0.1, "\u0410": 0.05, "D": 0.04}))
    assert (belief.probabilities, belief.mass) == (pytest.approx([0.75, 0.25, 0]), pytest.approx(0.8))
    assert belief.unlisted == pytest.approx(0.05)


def test_only_a_lead_in_is_passed_over():
    letters = {"B": 0.7, "A": 0.2, "C": 0.1}
    assert read_logprobs(openai_logprobs({"**": 0.9, "A": 0.1}, letters)).probabilities == pytest.approx(
        [0.2, 0.7, 0.1]
    )
    assert read_logprobs(openai_logprobs({"Not": 0.9, "A": 0.1}, letters)).fault == "letter mass below 0.5"


AT_ANSWER = {"B": 0.7, "A": 0.2, "C": 0.1}
ELSEWHERE = {"A": 0.6, "C": 0.3}


def read_tokens(tokens, content=None, finish="stop", **message):
    """Read a reply whose tokens are separated by ¦. Only the one marked with @ has the model's real belief."""
    entries = []
    for token in tokens.split("¦"):
        probabilities = AT_ANSWER if "@" in token else ELSEWHERE
        if token.isspace():
            probabilities = {token: 1}
        entry = openai_logprobs(probabilities)["content"][0]
        entries.append(entry | {"token": token.replace("@", "")})
    text = "".join(entry["token"] for entry in entries) if content is None else content
    choice = {"message": {"content": text, **message}, "finish_reason": finish, "logprobs": {"content": entries}}
    return ELICITATIONS["logprobs"].read({"choices": [choice]}, "ABCDEFGHIJ")


@pytest.mark.parametrize(
    ("tokens", "fields"),
    [
        ("@B¦.¦ Iron¦.¦ The¦ answer¦ is¦ B", {}),
        ("@A¦ because¦ it¦ glows", {}),
        ("@I¦<|im_end|>", {"content": "I"}),
        ("@The", {"finish": "length"}),
        ("@<|im_end|>", {"content": ""}),
        ("@Iron¦ is¦ a¦ metal", {}),
        ("The¦ answer¦ is¦ **¦@B¦**", {}),
        ("▁The¦▁answer¦:¦@▁B", {"content": "The answer: B"}),
        ("I¦ think¦ the¦ answer¦ is¦@ B", {}),
        ("A¦ metal¦ conducts¦.¦\n¦Answer¦:¦@ B", {}),
        ("So¦ $\\¦boxed¦{¦@B¦}$", {}),
        ("A¦\n¦No¦,¦ the¦ answer¦ is¦@ B", {}),
        ("A¦.¦ fits¦\n¦B¦.¦ does¦ not¦\n¦Answer¦:¦@ A", {}),
        ("<think>¦A¦</think>¦\n\n¦@B", {}),
        ("<¦thought¦>¦Answer¦:¦ B¦</¦thought¦>¦@B", {}),
        ("A¦ metal¦</think>¦@B", {"content": "B"}),
        ("A¦.¦ no¦,¦ B¦¦\n¦@B¦<|END_OF_TURN|>", {"content": "B", "reasoning_content": "A. no, B"}),
        ("@B", {"content": "B", "reasoning_content": "A is a gas"}),
        ("<|channel|>¦analysis¦<|message|>¦A¦<|end|>¦<|channel|>¦final¦<|message|>¦@B¦<|return|>", {"content": "B"}),
    ],
)
def test_logprobs_are_read_where_the_answer_stands(tokens, fields):
    assert read_tokens(tokens, **fields).probabilities[:3] == pytest.approx([0.2, 0.7, 0.1])


@pytest.mark.parametrize(
    ("tokens", "fields"),
    [
        ("I¦ cannot¦ tell", {}),
        ("I¦'m¦ unsure", {}),
        ("I", {"content": "I do not know"}),
        ("A¦ metal¦ conducts", {}),
        ("C¦-¦shaped¦ ones", {}),
        ("Option¦ A¦ is¦ wrong", {}),
        ("The¦ question¦ is¦ unclear", {}),
        ("@A¦ was¦ hasty¦;¦ I¦ pick¦ B", {}),
        ("@C¦ fails¦,¦ so¦ B", {}),
        ("@B¦\n¦Old¦ answer¦:¦ A", {}),
        ("@B¦\n¦Wait¦,¦ it¦ is¦ C", {}),
        ("<think>¦A¦.", {"finish": "length"}),
        ("A¦.¦ Let", {"content": "", "reasoning_content": "A. Let", "finish": "length"}),
        ("A¦.¦ Let", {"content": "B", "reasoning_content": "A. Let"}),
    ],
)
def test_logprobs_of_a_reply_that_gives_no_letter_are_no_belief(tokens, fields):
    assert read_tokens(tokens, **fields).fault in FAULT_EXPLANATIONS


@given(
    st.lists(st.sampled_from(["A", " B", "I", "", " ", "<think>", "</think>", "Answer:", "</s>", "x"]), min_size=1),
    st.text("AB x"),
)
def test_any_tokens_give_a_distribution_or_a_reason(tokens, content):
    for belief in (read_tokens("¦".join(tokens)), read_tokens("¦".join(tokens), content)):
        assert belief.fault in FAULT_EXPLANATIONS or sum(belief.probabilities) == pytest.approx(1)


def test_the_belief_does_not_depend_on_whether_a_lead_in_was_drawn():
    assert read_tokens("Option¦@ C¦.") == read_tokens("C¦.") == read_tokens("Option", finish="length")


def test_every_shape_of_logprobs_reads_alike():
    chances = {"A": 0.6, "B": 0.3, "C": 0.1}
    top = {token: math.log(chance) for token, chance in chances.items()}
    as_probs = [{"token": token, "prob": chance} for token, chance in chances.items()]
    for belief in (
        read_logprobs({"content": None, "tokens": ["A"], "token_logprobs": [-0.5], "top_logprobs": [top]}),
        read_logprobs({"tokens": ["A"], "top_logprobs": top}),
        read_logprobs({"tokens": ["A"]}, provider_specific_fields={"top_logprobs": top}),
        read_logprobs({"content": [{"token": "A", "top_probs": as_probs}]}),
    ):
        assert belief.probabilities == pytest.approx([0.6, 0.3, 0.1])


def test_broken_logprobs_are_not_numbers():
    assert read_logprobs(None).fault == "unparsable"
    assert read_logprobs({"top_logprobs": {"A": 0.7, "B": -2}}).fault == "unparsable"
    assert read_logprobs({"top_logprobs": {"A": 0.0, "B": 0.0}}).fault == "bad sum"
    assert read_logprobs({"top_logprobs": {"A": 0.0, "B": -9999, "C": -math.inf}}).probabilities == [1, 0, 0]
