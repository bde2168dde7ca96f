"""Builds requests for local models, and reads their replies. It loads no torch, so tests can import it at no cost."""

from itertools import cycle

STATED = {"response_format": {"json_schema": {"schema": {"required": list("ABC")}}}, "max_tokens": 60}
LOGPROBS = {"top_logprobs": 3, "max_tokens": 1}
PLAIN_TURNS = "{% for turn in messages %}{{ turn.content }};{% endfor %}"
"""A chat template that writes each turn's text and a semicolon."""


def chat(*texts):
    """Return a conversation in which the user and the model take turns."""
    return [{"role": role, "content": text} for role, text in zip(cycle(["user", "assistant"]), texts)]


def listed_logprobs(reply, position=0):
    """Return the log-probabilities that a reply's first choice lists at a position, by token."""
    alternatives = reply["choices"][0]["logprobs"]["content"][position]["top_logprobs"]
    return {alternative["token"]: alternative["logprob"] for alternative in alternatives}


def letter_logprobs(reply):
    logprobs = listed_logprobs(reply)
    return [logprobs[letter] for letter in "ABC"]


def texts_of(reply):
    return [choice["message"]["content"] for choice in reply["choices"]]


def cached_tokens(reply):
    return reply["usage"]["prompt_tokens_details"]["cached_tokens"]
