"""Traces: finding a model's reasoning in its reply, and cutting it at the ends of sentences.

A *trace* is the reasoning that a model wrote about one problem. It is either *visible*, as the text of an ordinary
reply, or it stands in *thinking tags* before the reply. A *cut* is the part of a trace up to some point.
`trace_trial.py` reads the model's belief at each cut.
"""

import re
from dataclasses import dataclass, replace

from alphalaw.protocol.reading.thinking import CLOSERS, SPECIAL_TOKEN, THINKING_TAGS
from alphalaw.protocol.replies import Choice, Json, choices, to_storable_text

TRACE_FAULTS = ("trace truncated", "trace empty")
"""Why a trace cannot be cut. One that reached its token limit has no known length to take a share of."""
SENTENCE_END = re.compile(
    r"""
      (?<! ^\w ) (?<! ^\w\w ) [.!?] ["')\]*]* (?=\s)   # "It is iron. ", but not "3.5" or the label in "B. iron"
    | [\u3002\uff01\uff1f]                             # The full stop and the marks of Chinese and Japanese.
    | \S (?= [ \t]* \n )                               # The end of a line.
    """,
    re.VERBOSE | re.MULTILINE,
)
AFTER_OPENER = r"(?:analysis<\|message\|>|thought\n)?\s*"
"""What follows an opening mark and is not yet thinking. gpt-oss and Gemma name a channel there."""
BEFORE_CLOSER = r"\s*(?:<\|end\|><\|start\|>assistant)?"
"""What precedes a closing mark and is no longer thinking. gpt-oss starts a new message there."""
TAGS_THAT_PROSE_USES = {f"<{tag}>" for tag in THINKING_TAGS if not tag.endswith("think")}
"""A model with no thinking mode may write tags such as <reasoning> in its reply. That reasoning is visible."""


@dataclass(frozen=True)
class ThinkingMarks:
    """What a model writes around its thinking. A server that removes the marks is taken to use these defaults."""

    opening: str = "<think>\n"
    """The opening mark, with the white space after it."""
    closing: str = "\n</think>\n\n"
    """The closing mark, with the white space around it."""


@dataclass(frozen=True)
class Cut:
    """The reasoning that a model has before it when its belief is read."""

    text: str
    """The reasoning so far. It is empty at cut 0."""
    start: int
    """The offset in `text` at which the previous step's cut ended. What follows it is new in this step."""
    trace_call_id: str
    """The call that wrote the reasoning that is new in this step."""
    share: float
    """The share of that call's reasoning which is in the text."""
    n_tokens: int | None
    """The length of the text in tokens, or None if the provider does not count them."""

    def record(self) -> Json:
        """Return the cut as the ledger stores it with its turn. The keys are columns of the table `turns`."""
        return {
            "reasoning": self.text[self.start :],
            "trace_call_id": self.trace_call_id,
            "trace_share": self.share,
            "thinking_tokens": self.n_tokens,
        }


@dataclass(frozen=True)
class Trace:
    """The reasoning in one reply."""

    call_id: str
    """The call that wrote it."""
    text: str
    """The reasoning, without any marks."""
    marks: ThinkingMarks | None
    """The marks around it, or None if it is visible."""
    n_tokens: int | None
    """Its length in tokens, or None if the provider does not count them."""
    fault: str | None = None
    """One of `TRACE_FAULTS` if it cannot be cut."""

    def cut_at(self, share: float, previous_share: float = 0) -> Cut:
        """Return the cut at the end of a sentence that is nearest to this share of the trace's characters.

        Args:
            share: From 0, for no reasoning, to 1 for all of it.
            previous_share: The same for the step before.
        """
        end = self._nearest_end(share)
        exact_share = end / len(self.text) if self.text else 0.0
        # A provider counts only the tokens of a whole reply, so a part gets its share of them.
        n_tokens = None if self.n_tokens is None else round(exact_share * self.n_tokens)
        previous_end = self._nearest_end(previous_share)
        return Cut(self.text[:end], previous_end, self.call_id, exact_share, n_tokens)

    def _nearest_end(self, share: float) -> int:
        ends = [0, *(match.end() for match in SENTENCE_END.finditer(self.text)), len(self.text)]
        target = share * len(self.text)
        return min(ends, key=lambda end: abs(end - target))

    def with_text_of(self, other: "Trace") -> "Trace":
        """Return the sentences of `other`, cut or repeated so that they are about as long as this trace.

        This is for the control in which a model is given reasoning that was borrowed from another problem.
        """
        n_copies = len(self.text) // len(other.text) + 1
        repeated = replace(other, text="\n\n".join([other.text] * n_copies))
        text = repeated.cut_at(len(self.text) / len(repeated.text)).text or other.text
        n_tokens = None if other.n_tokens is None else round(other.n_tokens * len(text) / len(other.text))
        return replace(other, text=text, n_tokens=n_tokens, marks=self.marks)


def read_visible_trace(call_id: str, reply: Json) -> Trace:
    """Return the text of a reply as a trace."""
    choice = choices(reply)[0]
    fault = None
    if choice.is_truncated:
        fault = "trace truncated"
    elif not choice.conclusion:
        fault = "trace empty"
    n_tokens = (reply.get("usage") or {}).get("completion_tokens") or None
    return Trace(call_id, choice.conclusion, marks=None, n_tokens=n_tokens, fault=fault)


def read_tagged_trace(call_id: str, reply: Json, earlier_thinking: str = "") -> Trace | None:
    """Return the thinking in a reply as a trace, or None if the reply shows none.

    Args:
        call_id: The reply's call.
        reply: The raw reply.
        earlier_thinking: The thinking that the request began the model's turn with. Some servers repeat it in their
            reply, and it is left out.
    """
    choice = choices(reply)[0]
    text, marks, answer = _split_thinking(choice)
    if earlier_thinking:
        text = text.removeprefix(earlier_thinking)
    if not text.strip():
        return None

    usage = reply.get("usage") or {}
    n_tokens = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or None
    if n_tokens is None and usage.get("completion_tokens"):
        n_tokens = round(usage["completion_tokens"] * len(text) / (len(text) + len(answer or "")))
    is_unfinished = answer is None and choice.is_truncated
    return Trace(call_id, text, marks, n_tokens, "trace truncated" if is_unfinished else None)


def read_prefill(prefill: str) -> tuple[str, bool]:
    """Return the thinking in the start of a model's turn, without its marks, and whether that thinking is closed."""
    # Any white space after the usual opening is the model's own, and stays.
    message = {"reasoning_content": prefill.removeprefix(ThinkingMarks().opening)}
    thinking, _, answer = _split_thinking(Choice("", finish_reason=None, raw={"message": message}))
    return thinking, answer is not None


def _split_thinking(choice: Choice) -> tuple[str, ThinkingMarks, str | None]:
    """Return a reply's thinking, the marks around it, and the answer after it.

    The answer is None if the thinking is never closed.
    """
    separate_thinking = to_storable_text((choice.raw.get("message") or {}).get("reasoning_content"))
    whole_text = separate_thinking or choice.text
    # Try each pair of marks that some model uses, such as "<think>" and the pattern of "</think>".
    for opener, closer in CLOSERS.items():
        if opener in TAGS_THAT_PROSE_USES:
            continue
        opening = re.match(rf"\s*{re.escape(opener)}{AFTER_OPENER}", whole_text)
        start = opening.end() if opening else 0
        closing = re.compile(rf"{BEFORE_CLOSER}(?:{closer.pattern})\s*").search(whole_text, start)
        # Where the chat template writes the opening mark, the reply holds only the closing one.
        opening_mark = opening[0] if opening else opener + "\n"
        if closing:
            answer = choice.text if separate_thinking else whole_text[closing.end() :]
            return whole_text[start : closing.start()], ThinkingMarks(opening_mark, closing[0]), answer
        if opening:
            return _without_end_of_turn(whole_text[start:]), ThinkingMarks(opening_mark), None
    return _without_end_of_turn(separate_thinking), ThinkingMarks(), choice.text or None


def _without_end_of_turn(thinking: str) -> str:
    """Remove the special token with which a model may end its turn while its thinking is still open."""
    return re.sub(rf"(?:{SPECIAL_TOKEN.pattern}\n)\Z", "", thinking, flags=re.VERBOSE).rstrip()


def has_hidden_thinking(reply: Json) -> bool:
    """Return whether a provider has billed tokens for thinking that its reply does not show."""
    details = (reply.get("usage") or {}).get("completion_tokens_details") or {}
    return bool(details.get("reasoning_tokens")) and not any(choice.has_separate_thinking for choice in choices(reply))
