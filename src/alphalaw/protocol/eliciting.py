"""The two things that are asked of a model: solutions, and a belief over candidates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase as LETTERS

from alphalaw.protocol.beliefs import FAULT_EXPLANATIONS
from alphalaw.protocol.messages import Message, model_turn
from alphalaw.protocol.replies import choices
from alphalaw.protocol.requests import ModelCaller, Request
from alphalaw.study.belief import Belief


@dataclass(frozen=True)
class ElicitedBelief:
    belief: Belief
    call_ids: list[str]
    """Any reasoning, then every asking; the last one counts."""
    conversation: list[Message]
    """With the model's turn. Unusable replies are left out, so that all go on from the same shape."""
    reply_text: str = ""
    """What it replied, without its thinking."""
    is_correct: bool | None = None
    other_draws: Sequence["ElicitedBelief"] = ()
    """Further replies to the same request, from which no conversation goes on."""


async def elicit_belief(
    caller: ModelCaller, request: Request, ask_again: Callable[[str], Message], times: int
) -> ElicitedBelief:
    """While the reply is unusable, `ask_again` makes the turn that names its fault."""
    call_ids, asking = [], request
    while True:
        call_id, reply = await caller.call(asking)
        call_ids.append(call_id)
        belief, choice = request.read(reply), choices(reply)[0]
        if belief.fault is None or len(call_ids) > times:
            break
        messages = [*asking.messages, model_turn(choice.conclusion), ask_again(FAULT_EXPLANATIONS[belief.fault])]
        needs_higher_limit = asking.needs_higher_limit or belief.fault == "truncated"
        asking = replace(request, messages=messages, attempt=len(call_ids), needs_higher_limit=needs_higher_limit)
    said = choice.conclusion
    if request.elicitation == "logprobs" and belief.probabilities:
        said = LETTERS[belief.probabilities.index(max(belief.probabilities))]
    return ElicitedBelief(belief, call_ids, [*request.messages, model_turn(said)], said)
