"""Refusing to cut the reasoning of a model whose thinking we cannot read or end.

Such a model would think again, in full, at every reading. Each cut would then show its final belief, and it would seem
to have made up its mind before it began. `ResolvedStudy` calls `require_readable_reasoning` before any call is made.
It is not always known beforehand whether a model thinks, so `find_unreadable_reasoning` also checks each reply.
"""

from alphalaw.errors import InputError
from alphalaw.models.faults import HaltedError
from alphalaw.models.reasoning_effort import is_known_to_think
from alphalaw.models.route import Route
from alphalaw.protocol.replies import Json
from alphalaw.protocol.requests import Request
from alphalaw.protocol.traces import has_hidden_thinking, read_tagged_trace

USE_VISIBLE_REASONING = (
    "To measure its visible reasoning instead, turn its thinking off if it allows that, for example with "
    "parameters: {reasoning_effort: none} in its model_settings. Thinking tags can be cut under local/ and vllm/, and "
    "on your own vLLM or llama.cpp server."
)


def require_readable_reasoning(route: Route, condition: str) -> None:
    """Raise InputError if the model is known to think at a provider that will not continue a part of its thinking."""
    if is_known_to_think(route) and not route.can_continue_turn:
        raise InputError(
            f"Condition '{condition}' cuts the model's reasoning short, but the provider of {route.model} hides its "
            f"reasoning or does not let it be cut. Nothing has been spent. {USE_VISIBLE_REASONING}"
        )


def find_unreadable_reasoning(route: Route, request: Request, reply: Json) -> HaltedError | None:
    """Return the reason to stop a model if this reply shows that its reasoning cannot be cut, and otherwise None."""
    # `trace_part` is set only on the calls that write a trace or read its cuts.
    # It is "thinking" where the model is meant to reason in thinking tags.
    if request.trace_part is None:
        return None
    thinking = read_tagged_trace(call_id="", reply=reply)
    if has_hidden_thinking(reply) and not thinking:
        cause = "its provider hides its reasoning, which therefore cannot be cut"
    elif not thinking:
        return None
    elif not route.can_continue_turn:
        cause = "it thinks before it answers, and its provider does not let that thinking be cut"
    elif request.trace_part == "thinking" or thinking.text in request.prefill:
        # Either we asked for this thinking, or the server has only repeated the thinking that it was given.
        return None
    else:
        cause = "it went on thinking where it was to answer at once, so its reasoning cannot be cut"
    return HaltedError(f"{cause}. {USE_VISIBLE_REASONING}", "misconfigured")
