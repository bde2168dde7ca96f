"""A user's own agent as a model: `function/FILE.py:NAME` is given the messages, and returns text."""

from collections.abc import Mapping
from typing import Any
from uuid import uuid4

from alphalaw.errors import InputError
from alphalaw.protocol.functions.user_function import FunctionError, UserFunction
from alphalaw.protocol.messages import Message
from alphalaw.protocol.replies import Json
from alphalaw.redaction import quote_for_error
from alphalaw.study.model_settings import ModelSettings

USABLE_SETTINGS = {"id", "concurrency", "requests_per_minute"}


class FunctionAgent(UserFunction):
    """A function whose replies belong to one model of one study.

    We cannot see everything that a function depends on, such as a database or a remote model. So its calls are keyed
    on a random label that its study keeps, and a reply is reused only to finish the study that asked for it.
    """

    def __init__(self, reference: str, name: str) -> None:
        super().__init__(reference, name, "agent")
        self.identity: dict[str, str] = {"reply_label": uuid4().hex}
        """What its call keys are made from."""

    @property
    def bound(self) -> dict[str, Any]:
        return self.identity | super().bound

    def continue_from(self, recorded: Mapping[str, Any]) -> None:
        super().continue_from(recorded)
        if "reply_label" in recorded:
            self.identity = {"reply_label": recorded["reply_label"]}
        elif "helpers" in recorded:
            # A study from before the label keeps the keys under which its replies are stored.
            self.identity = {"function": recorded["function"], "helpers": recorded["helpers"]}


def load_agent(model_id: str, settings: ModelSettings) -> FunctionAgent:
    reference = model_id.removeprefix("function/")
    where, _, name = reference.rpartition(":")
    if not (where and name):
        raise InputError(f"{model_id}: name a function as function/FILE.py:NAME or function/package.module:NAME")
    if unused := set(settings.model_dump(exclude_defaults=True)) - USABLE_SETTINGS:
        raise InputError(f"{model_id} is given only the messages, so it cannot take {', '.join(sorted(unused))}")
    return FunctionAgent(reference, name)


async def reply_of(agent: UserFunction, messages: list[Message], timeout_s: float) -> Json:
    """The reply has no usage, since what the function spends inside is not known."""
    try:
        text = await agent.call(messages, timeout_s)
    except FunctionError as error:
        raise FunctionError(f"the function {error}") from None
    if not isinstance(text, str):
        raise FunctionError(f"the function {agent.name} returned {quote_for_error(text)}; return the reply as a string")
    return {"choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}]}
