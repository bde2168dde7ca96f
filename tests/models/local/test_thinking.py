"""Thinking comes before the answer, and a prefilled turn is continued from wherever it stops."""

import pytest

from alphalaw.protocol.elicitations import ELICITATIONS
from local_requests import LOGPROBS, PLAIN_TURNS, STATED, cached_tokens, chat, letter_logprobs, texts_of

pytestmark = pytest.mark.xdist_group("local")
REQUESTS = {"logprobs": LOGPROBS, "stated": STATED}
SWITCHED = PLAIN_TURNS + "{% if enable_thinking %}?{% else %}<think></think>\n{% endif %}"
THINKER = ["?", "<think>", "h", "m", "</think>", "Ċ", "B", "<end>"]
"""A model's script. Ċ is the token for a new line."""
CHANNEL_USER = ["t", "x", "<|channel|>", *"final", "<|message|>", "B", "<end>"]


def thinking_of(reply):
    return reply["choices"][0]["message"].get("reasoning_content")


@pytest.mark.parametrize(
    ("template", "script", "parameters", "thinking"),
    [
        (PLAIN_TURNS + "<think>", THINKER, {}, "hm</think>\n"),
        (PLAIN_TURNS + "?", THINKER, {}, "<think>hm</think>\n"),
        (SWITCHED, THINKER, {}, None),
        (SWITCHED, THINKER, {"enable_thinking": True}, "<think>hm</think>\n"),
        (SWITCHED, THINKER, {"chat_template_kwargs": {"enable_thinking": True}}, "<think>hm</think>\n"),
        (PLAIN_TURNS + "<|start|>assistant", CHANNEL_USER, {}, "x<|channel|>final<|message|>"),
    ],
)
def test_the_answer_comes_after_the_thinking(template, script, parameters, thinking, save, runner):
    save(template=template, script=script)
    stated = runner.ask(chat("Is <think> a tag?"), local_parameters=parameters, **STATED)
    logprobs = runner.ask(chat("Is <think> a tag?"), local_parameters=parameters, **LOGPROBS)

    assert thinking_of(stated) == thinking_of(logprobs) == thinking
    assert ELICITATIONS["stated"].read(stated, "ABC").fault is None
    assert ELICITATIONS["logprobs"].read(logprobs, "ABC").probabilities[1] > 0.99


@pytest.mark.parametrize("elicitation", REQUESTS)
def test_thinking_that_does_not_end_gives_no_belief(elicitation, save, runner):
    save(template=PLAIN_TURNS + "<think>", script=["<think>", "A", "A"])
    reply = runner.ask(chat("Which?"), local_parameters={"max_thinking_tokens": 5}, **REQUESTS[elicitation])
    assert ELICITATIONS[elicitation].read(reply, "ABC").fault == "truncated"
    assert reply["usage"]["completion_tokens"] == 5


@pytest.mark.parametrize("template", [PLAIN_TURNS + "?", PLAIN_TURNS + "?<think>"])
@pytest.mark.parametrize(
    ("prefill", "further_thinking"),
    [("<think>h", "m</think>\n"), ("<think>h</think>", "\n"), ("<think>h</think>\n", None)],
)
def test_a_prefill_is_continued_inside_or_after_its_thinking(template, prefill, further_thinking, save, runner):
    _, tokenizer = save(template=template, script=THINKER)
    reply = runner.ask(chat("Which?", prefill), continue_final_message=True, **LOGPROBS)

    assert thinking_of(reply) == further_thinking
    assert texts_of(reply) == ["B"]
    assert reply["usage"]["prompt_tokens"] == len(tokenizer.encode("Which?;?" + prefill))


def test_a_prefill_in_a_channel_goes_on_until_the_final_channel(save, runner):
    save(template=PLAIN_TURNS + "<|start|>assistant", script=CHANNEL_USER)
    reply = runner.ask(chat("Which?", "<|channel|>analysis<|message|>t"), continue_final_message=True, **LOGPROBS)
    assert thinking_of(reply) == "x<|channel|>final<|message|>"
    assert texts_of(reply) == ["B"]


def test_a_prefilled_answer_gives_the_numbers_of_a_plain_forward_pass(tiny, save, runner):
    model, tokenizer = save()
    reply = runner.ask(chat("Which?", "The answer is "), continue_final_message=True, **LOGPROBS)
    expected = tiny.plain_letter_logprobs(model, tokenizer, chat("Which?"), prefill="The answer is ")
    assert letter_logprobs(reply) == pytest.approx(expected, abs=1e-4)


def test_eleven_cuts_of_a_trace_reuse_the_states_from_writing_it(save, runner):
    _, tokenizer = save(template=PLAIN_TURNS + "<think>", script=["<think>", "h", "m", "h"])
    trace = thinking_of(runner.ask(chat("Which?"), local_parameters={"max_thinking_tokens": 101}))
    ending = "</think>The answer is"
    cuts = [chat("Which?", trace[:length] + ending) for length in range(0, 101, 10)]

    replies = runner.ask_together(cuts, continue_final_message=True, **LOGPROBS)

    read_counts = [reply["usage"]["prompt_tokens"] - cached_tokens(reply) for reply in replies]
    assert read_counts == [len(tokenizer.encode(ending))] * 11


def test_a_sentence_that_begins_with_a_is_not_the_answer_a(save, runner):
    save(template="{{ messages[0].content }}", script=["?", "A", "n", "<end>"])
    unchecked = runner.ask(chat("Which?"), **LOGPROBS)
    checked = runner.ask(chat("Which?"), word_letters=["A"], **LOGPROBS)
    assert ELICITATIONS["logprobs"].read(unchecked, "ABC").probabilities[0] > 0.99
    assert ELICITATIONS["logprobs"].read(checked, "ABC").fault == "letter mass below 0.5"


def test_the_letter_a_alone_is_still_the_answer_a(save, runner):
    save(template="{{ messages[0].content }}", script=["?", "A", "<end>"])
    belief = ELICITATIONS["logprobs"].read(runner.ask(chat("Which?"), word_letters=["A"], **LOGPROBS), "ABC")
    assert belief.probabilities[0] > 0.99
    assert belief.mass > 0.99
