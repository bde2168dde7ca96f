"""A user's own agent as a model: `function/FILE.py:NAME` is given the messages, and returns text."""

from alphalaw.errors import InputError
from alphalaw.protocol.asking import Message
from alphalaw.protocol.replies import Json
from alphalaw.protocol.user_function import FunctionError, UserFunction
from alphalaw.study.settings import ModelSettings

USABLE_SETTINGS = {"id", "concurrency", "requests_per_minute"}


def load_agent(model_id: str, settings: ModelSettings) -> UserFunction:
    reference = model_id.removeprefix("function/")
    where, _, name = reference.rpartition(":")
    if not (where and name):
        raise InputError(f"{model_id}: name a function as function/FILE.py:NAME or function/package.module:NAME")
    if unused := set(settings.model_dump(exclude_defaults=True)) - USABLE_SETTINGS:
        raise InputError(f"{model_id} is given only the messages, so it cannot take {', '.join(sorted(unused))}")
    return UserFunction(reference, name, "agent")


async def reply_of(agent: UserFunction, messages: list[Message], timeout_s: float) -> Json:
    """The reply has no usage, since what the function spends inside is not known."""
    try:
        text = await agent.call(messages, timeout_s)
    except FunctionError as error:
        raise FunctionError(f"the function {error}") from None
    if not isinstance(text, str):
        raise FunctionError(f"the function {agent.name} returned {text!r:.80}; return the reply as a string")
    return {"choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}]}
