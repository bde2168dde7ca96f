"""Turning a conversation into a model's prompt, with the user's parameters."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import jinja2
from jinja2.meta import find_undeclared_variables

from alphalaw.errors import InputError
from alphalaw.models.faults import ToolTurnError
from alphalaw.protocol.messages import Message
from alphalaw.protocol.reading.thinking import CLOSERS, awaited_closer
from alphalaw.protocol.replies import Json

BASE_PREFILL = "Answer:"
BASE_FORMS = {"system": "{}\n\n", "user": "Question: {}\n" + BASE_PREFILL, "assistant": " {}\n\n"}
BASE_FORMS["tool"] = "Tool result: {}\n\n"
DATE = datetime(2026, 1, 1)
"""What a template gets for today. The real date would change the prompt daily, under one call key."""
NOT_FOR_USERS = {"messages", "add_generation_prompt", "strftime_now", "raise_exception", "tools", "documents"}


@dataclass(frozen=True)
class Prompt:
    tokens: list[int]
    closer: re.Pattern[str] | None = None
    """What ends the thinking, where the template has opened it."""


class Template:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self.is_base = tokenizer.chat_template is None
        source = self._source = "" if self.is_base else _with_fixed_date(tokenizer.get_chat_template())
        # The `generation` block is an addition of transformers, and holds nothing that matters here.
        plain = re.sub(r"\{%-?\s*(end)?generation\s*-?%\}", "", source)
        parsed = jinja2.Environment(extensions=["jinja2.ext.loopcontrols"]).parse(plain)
        self._variables = find_undeclared_variables(parsed) - NOT_FOR_USERS - set(tokenizer.special_tokens_map)
        own = (opener for opener in CLOSERS if opener in source or opener in tokenizer.get_added_vocab())
        self.openers = {tokenizer.encode(opener, add_special_tokens=False)[0]: opener for opener in own}
        """The marks with which this model may open its thinking, by their first token."""

    def prompt(self, messages: list[Message], variables: Json) -> Prompt:
        if unused := set(variables) - self._variables:
            raise InputError(
                f"a local model's parameters go to its chat template, which has no variable '{min(unused)}' "
                f"(it has {', '.join(sorted(self._variables)) or 'none'}); remove that parameter"
            )
        messages = [self._tool_call(turn) if turn.get("tool_calls") else turn for turn in messages]
        if self.is_base:
            text = "".join(BASE_FORMS[turn["role"]].format(turn["content"]) for turn in messages)
            return Prompt(self._tokenizer.encode(text))
        text = self._rendered(messages, variables)
        after_last_turn = text.rpartition(messages[-1]["content"].strip() or "\0")[2]
        return Prompt(self._tokenizer.encode(text, add_special_tokens=False), awaited_closer(after_last_turn))

    def _tool_call(self, turn: Message) -> Message:
        """Templates take a call's arguments as a mapping. One that knows no calls gets them as the turn's text."""
        calls = [
            call | {"function": call["function"] | {"arguments": json.loads(call["function"]["arguments"])}}
            for call in turn["tool_calls"]
        ]
        if "tool_calls" in self._source:
            return turn | {"content": "", "tool_calls": calls}
        return {"role": "assistant", "content": json.dumps([call["function"] for call in calls])}

    def _rendered(self, messages: list[Message], variables: Json) -> str:
        system = messages[0]["content"].strip() if messages[0]["role"] == "system" else ""
        remedy = "; if it takes no system turn, move the text of prompts.system into prompts.question" if system else ""
        results = [turn["content"].strip() for turn in messages if turn["role"] == "tool"]
        given = {"enable_thinking": False} | variables
        try:
            text: str = self._tokenizer.apply_chat_template(
                messages, chat_template=self._source, add_generation_prompt=True, tokenize=False, **given
            )
        except (jinja2.TemplateError, TypeError) as error:
            # The turns before the first tool result have been rendered for an earlier request.
            if results:
                raise ToolTurnError(f"its chat template rejects a tool's result ({error})") from None
            raise InputError(f"its chat template rejects the conversation ({error}){remedy}") from None
        if system and text == self._rendered(messages[1:], variables):
            raise InputError(f"its chat template leaves the system turn out{remedy}")
        # Some templates write a result as a JSON string.
        if not all(result in text or json.dumps(result, ensure_ascii=False)[1:-1] in text for result in results):
            raise ToolTurnError("its chat template leaves a tool's result out")
        return text


def _with_fixed_date(source: str) -> str:
    """The calls are replaced in the template's text, because transformers lets no function be passed to it."""
    source = re.sub(r"""strftime_now\(\s*(["'].*?["'])\s*\)""", lambda call: DATE.strftime(call[1]), source)
    if re.search(r"strftime_now\s*\(", source):
        raise InputError("its chat template prints today's date in a way that cannot be fixed; edit it in a copy")
    return source
