"""A user's own agent as a model: the function `function/FILE.py:NAME` is given the messages and returns text.

The route loads the function with `load_agent`, and `FunctionSender` calls it with `call_agent`.
"""

from collections.abc import Mapping
from typing import Any
from uuid import uuid4

from alphalaw.errors import InputError
from alphalaw.protocol.functions.user_function import FunctionError, UserFunction
from alphalaw.protocol.messages import Message
from alphalaw.protocol.replies import Json
from alphalaw.redaction import quote_for_error
from alphalaw.study.model_settings import ModelSettings

USABLE_SETTINGS = {"id", "concurrency", "requests_per_minute", "training_step"}
"""The model settings that mean something for a function. It never sees a parameter such as a token limit."""


class FunctionAgent(UserFunction):
    """A user's function that stands in for a model. Its replies are never shared with another study.

    We cannot see everything that a function depends on, such as a database or a remote model. So its calls are keyed
    on a random label that its study keeps, and a reply is reused only to finish the study that asked for it.
    """

    def __init__(self, reference: str, name: str) -> None:
        super().__init__(reference, name, "agent")
        self.identity: dict[str, str] = {"reply_label": uuid4().hex}
        """What its call keys are made from."""

    @property
    def fingerprint(self) -> dict[str, Any]:
        """The settings that its study locks, which include the label."""
        return self.identity | super().fingerprint

    def continue_from(self, recorded: Mapping[str, Any]) -> None:
        """Take over what the study's earlier runs locked, so that this run's call keys match theirs."""
        super().continue_from(recorded)
        if "reply_label" in recorded:
            self.identity = {"reply_label": recorded["reply_label"]}
        elif "helpers" in recorded:
            # The study began before there were labels, and its call keys are made from its fingerprint's hashes.
            self.identity = {"function": recorded["function"], "helpers": recorded["helpers"]}


def load_agent(model_id: str, settings: ModelSettings) -> FunctionAgent:
    """Load the function that a model id such as `function/agent.py:answer` names.

    Raises:
        InputError: If the function cannot be loaded, or the settings include one that a function cannot use.
    """
    reference = model_id.removeprefix("function/")
    module, _, name = reference.rpartition(":")
    if not (module and name):
        raise InputError(
            f"{model_id} does not name a function. Write function/FILE.py:NAME or function/package.module:NAME."
        )
    unused = set(settings.model_dump(exclude_defaults=True)) - USABLE_SETTINGS
    if unused:
        raise InputError(
            f"{model_id} is a function, which is given only the messages. "
            f"Remove these from its settings: {', '.join(sorted(unused))}."
        )
    return FunctionAgent(reference, name)


async def call_agent(agent: UserFunction, messages: list[Message], timeout_s: float) -> Json:
    """Call the function, and return its text as a reply in OpenAI's shape.

    The reply has no token counts, since we cannot know what the function spends inside.

    Raises:
        FunctionError: If the function raises, takes too long, or returns something other than a string.
    """
    try:
        text = await agent.call(messages, timeout_s)
    except FunctionError as error:
        raise FunctionError(f"the function {error}") from None
    if not isinstance(text, str):
        raise FunctionError(f"the function {agent.name} returned {quote_for_error(text)}, but it must return a string")
    return {"choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}]}
