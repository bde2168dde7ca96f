"""Finding a trace in a reply, and cutting it."""

import pytest

from alphalaw.protocol.traces import Trace, read_tagged_trace

GPT_OSS_MARKS = ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>")


def reply_with(content, thinking=None, finish_reason="stop"):
    message = {"content": content, "reasoning_content": thinking}
    return {"choices": [{"message": message, "finish_reason": finish_reason}]}


@pytest.mark.parametrize(
    ("reply", "marks"),
    [
        (reply_with("B", "<think>\nIt is iron.\n</think>\n"), ("<think>\n", "\n</think>\n")),
        (reply_with("B", "It is iron.\n"), ("<think>\n", "\n</think>\n\n")),
        (reply_with("It is iron.</think> B"), ("<think>\n", "</think> ")),
        (reply_with("[THINK]It is iron.[/THINK]B"), ("[THINK]", "[/THINK]")),
        (reply_with("B", "It is iron.".join(GPT_OSS_MARKS)), GPT_OSS_MARKS),
        (reply_with("", "<think>It is iron.<|im_end|>"), ("<think>", "\n</think>\n\n")),
    ],
)
def test_thinking_is_found_with_the_marks_that_the_model_wrote(reply, marks):
    trace = read_tagged_trace("id", reply)

    assert (trace.text, trace.fault) == ("It is iron.", None)
    assert (trace.marks.opening, trace.marks.closing) == marks


@pytest.mark.parametrize("content", ["B", "<think>\n\n</think>\nB", "<reasoning>It is iron.</reasoning> B"])
def test_an_ordinary_reply_has_no_thinking(content):
    assert read_tagged_trace("id", reply_with(content)) is None


def test_only_thinking_that_is_still_open_at_the_limit_is_truncated():
    assert read_tagged_trace("id", reply_with("", "<think>It is", "length")).fault == "trace truncated"
    assert read_tagged_trace("id", reply_with("B", "<think>Iron.</think>", "length")).fault is None


def test_a_cut_falls_at_the_end_of_a_sentence_or_a_line():
    parts = ["It weighs 3.5 kg.", ' Is it "iron?"', "\nB. iron fits", "\n1. So it is.", " 铁。", "Done"]
    trace = Trace("id", "".join(parts), marks=None, n_tokens=None)

    cuts = {trace.cut_at(percent / 100).text for percent in range(101)}

    assert cuts == {"".join(parts[:n_parts]) for n_parts in range(len(parts) + 1)}


@pytest.mark.parametrize("n_sentences", [3, 40])
def test_borrowed_reasoning_has_the_length_of_the_trace_that_it_replaces(n_sentences):
    own = Trace("own", " ".join(["Mine is this."] * 12), marks=None, n_tokens=48)
    other = Trace("other", " ".join(["Not mine now."] * n_sentences), marks=None, n_tokens=4 * n_sentences)

    borrowed = own.with_text_of(other)

    assert "Mine" not in borrowed.text
    assert borrowed.n_tokens == pytest.approx(48, abs=2)
