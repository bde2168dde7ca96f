"""Asking a model for its belief, and asking again while the reply is unusable.

`Trial.elicit` builds the request and calls `elicit_belief`. The request's elicitation reads each reply.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from alphalaw.protocol.messages import Message, model_turn
from alphalaw.protocol.replies import choices
from alphalaw.protocol.requests import ModelCaller, Request
from alphalaw.protocol.traces import Cut
from alphalaw.study.belief import Belief

FAULT_EXPLANATIONS = {
    "empty": "it was empty",
    "truncated": "it was cut off, so keep it short",
    "refused": "it declined to answer",
    "unparsable": "it did not hold exactly one set of probabilities",
    "missing option": "it left out a letter",
    "bad sum": "its probabilities did not sum to 1",
    "not a label": "it did not hold exactly one JSON object with the allowed words",
    "no answer": "it did not end with one clear answer",
    "letter mass below 0.5": "it did not begin with one of the letters",
}
"""Each fault, and the words in which a retry explains it to the model. The words are part of the retry's call key."""


@dataclass(frozen=True)
class ElicitedBelief:
    """One turn of one agent: its belief, and the calls and the conversation that produced it."""

    belief: Belief
    """What the last reply was read as."""
    call_ids: list[str]
    """The call for reasoning if there was one, and then each attempt. The belief is from the last."""
    conversation: list[Message]
    """The messages up to and including the model's turn.

    Retries are left out, so that every conversation goes on from the same shape.
    """
    reply_text: str = ""
    """What the model replied, without its thinking."""
    is_correct: bool | None = None
    """Whether its answer is correct. None if it has no answer or has not been graded yet."""
    other_draws: Sequence["ElicitedBelief"] = ()
    """Further replies to the same request. No conversation goes on from them."""
    cut: Cut | None = None
    """The part of its trace after which the belief was read, if it has a trace."""


async def elicit_belief(
    caller: ModelCaller, request: Request, write_retry: Callable[[str], Message], max_retries: int
) -> ElicitedBelief:
    """Call a model until its reply gives a belief, or until the retries are used up.

    Args:
        caller: Gets the model's replies.
        request: The first attempt. It must have an elicitation.
        write_retry: Builds the user's turn that asks again, given the explanation of the fault.
        max_retries: How many times an unusable reply is asked for again.
    """
    assert request.method, "free text holds no belief"
    call_ids = []
    attempt = request
    # Each retry begins the model's turn with the same prefill. Without it, the model would start thinking again.
    prefill = request.messages[-1:] if request.prefill else []
    conversation = request.messages[:-1] if prefill else request.messages
    conversation_with_retries = conversation
    while True:
        call_id, reply = await caller.call(attempt)
        call_ids.append(call_id)
        belief = request.read(reply)
        choice = choices(reply)[0]
        if belief.fault is None or len(call_ids) > max_retries:
            break
        retry_turn = write_retry(FAULT_EXPLANATIONS[belief.fault])
        conversation_with_retries = [*conversation_with_retries, model_turn(choice.conclusion), retry_turn]
        attempt = replace(
            request,
            messages=[*conversation_with_retries, *prefill],
            attempt=len(call_ids),
            needs_higher_limit=attempt.needs_higher_limit or belief.fault == "truncated",
        )

    # The request's `method` is its `Elicitation`. The conversation goes on as if there had been no retry.
    reply_text = request.method.text_for_conversation(choice, belief)
    return ElicitedBelief(belief, call_ids, [*conversation, model_turn(reply_text)], reply_text)
