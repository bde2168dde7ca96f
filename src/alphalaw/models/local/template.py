"""Turning a conversation into the tokens of a model's prompt.

An instruction-tuned model has a chat template for this. A base model has none, and gets plain "Question:" and "Answer:"
lines. `scheduler` builds every prompt here, and the route builds one early to check the user's parameters.

An *opener* is a mark that begins a model's thinking, such as `<think>`, and a *closer* ends it. `CLOSERS` maps each
opener to the pattern of its closer.
"""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache
from typing import Any

import jinja2
from jinja2.meta import find_undeclared_variables

from alphalaw.errors import InputError
from alphalaw.models.faults import ToolTurnError
from alphalaw.models.local.weights import ModelWeights
from alphalaw.protocol.messages import Message
from alphalaw.protocol.reading.thinking import CLOSERS, awaited_closer
from alphalaw.protocol.replies import Json

BASE_ANSWER_LABEL = "Answer:"
BASE_TURN_FORMATS = {
    "system": "{}\n\n",
    "user": "Question: {}\n" + BASE_ANSWER_LABEL,
    "assistant": " {}\n\n",
    "tool": "Tool result: {}\n\n",
}
FIXED_DATE = datetime(2026, 1, 1)
"""What a template gets for today. The real date would change the prompt daily, under one call key."""
RESERVED_VARIABLES = {"messages", "add_generation_prompt", "strftime_now", "raise_exception", "tools", "documents"}
"""The variables of a template that are not for the user to set."""
CACHED_TEMPLATES = 8


@dataclass(frozen=True)
class Prompt:
    """A conversation as the model reads it, and where in its turn the model then stands."""

    tokens: list[int]
    """The tokens of the whole conversation."""
    awaited_closer: re.Pattern[str] | None = None
    """The mark that will end the thinking, if the prompt ends inside thinking."""
    ends_with_closer: bool = False
    """Whether a prefilled turn has just ended its thinking, so that blank lines may come before the answer."""
    has_begun_answer: bool = False
    """Whether a prefilled turn has begun its answer, so that no thinking can follow."""
    ends_with_answer_label: bool = False
    """Whether this is a base model's prompt that ends with BASE_ANSWER_LABEL."""


class Template:
    """A tokenizer's way of writing conversations.

    Attributes:
        tokenizer: The transformers tokenizer.
        is_base: Whether it has no chat template.
        openers: The marks with which this model may open its thinking, such as `<think>`, by their first token.
    """

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.is_base = tokenizer.chat_template is None
        self._source = "" if self.is_base else _fix_date(tokenizer.get_chat_template())
        self._variables = _find_variables(self._source) - RESERVED_VARIABLES - set(tokenizer.special_tokens_map)
        self.openers: dict[int, str] = {}
        added_tokens = tokenizer.get_added_vocab()
        for opener in CLOSERS:
            if opener in self._source or opener in added_tokens:
                self.openers[tokenizer.encode(opener, add_special_tokens=False)[0]] = opener

    def has_variable(self, name: str) -> bool:
        """Return whether the chat template reads a variable that a request may set."""
        return name in self._variables

    def build_prompt(
        self, messages: list[Message], variables: Json, *, continues_final_message: bool = False
    ) -> Prompt:
        """Return the prompt for a conversation.

        Args:
            messages: The conversation.
            variables: The user's values for the template's variables.
            continues_final_message: Whether the last message is a *prefill*: the start of the model's own turn. Its
                text is appended as it is. A template would close that turn, and many would remove its thinking.

        Raises:
            InputError: If the template has no such variable, or cannot show the conversation.
            ToolTurnError: If it cannot show a tool's result.
        """
        self._require_known_variables(variables)
        messages = [self._convert_tool_calls(turn) if turn.get("tool_calls") else turn for turn in messages]
        prefill = messages.pop()["content"] if continues_final_message else ""
        if self.is_base:
            return self._build_base_prompt(messages, prefill)

        text = self._render(messages, variables)
        # Tags in the conversation itself open no thinking, so only the text after its last turn counts.
        # `rpartition` refuses an empty separator, so an empty turn is replaced by a character that matches nothing.
        last_turn = messages[-1]["content"].strip() or "\0"
        turn_opening = text.rpartition(last_turn)[2]
        prefill = _drop_repeated_opener(turn_opening, prefill)
        closer = awaited_closer(turn_opening + prefill) or _closer_still_awaited(turn_opening, prefill)
        ends_with_closer = _ends_with_closer(prefill)
        return Prompt(
            tokens=self.tokenizer.encode(text + prefill, add_special_tokens=False),
            awaited_closer=closer,
            ends_with_closer=ends_with_closer,
            has_begun_answer=bool(prefill.strip()) and closer is None and not ends_with_closer,
        )

    def _build_base_prompt(self, messages: list[Message], prefill: str) -> Prompt:
        text = "".join(BASE_TURN_FORMATS[turn["role"]].format(turn["content"]) for turn in messages)
        if not prefill:
            return Prompt(self.tokenizer.encode(text), ends_with_answer_label=True)
        # A base model's free text begins with the label, which the prompt already ends with.
        answer = prefill.removeprefix(BASE_ANSWER_LABEL).removeprefix(" ")
        return Prompt(self.tokenizer.encode(f"{text} {answer}" if answer else text), has_begun_answer=True)

    def _require_known_variables(self, variables: Json) -> None:
        unknown = set(variables) - self._variables
        if unknown:
            raise InputError(
                f"a local model's parameters go to its chat template, which has no variable '{min(unknown)}' "
                f"(it has {', '.join(sorted(self._variables)) or 'none'}); remove that parameter"
            )

    def _convert_tool_calls(self, turn: Message) -> Message:
        """Give a call's arguments as a mapping, or as the turn's text if the template knows no tool calls."""
        calls = []
        for call in turn["tool_calls"]:
            function = call["function"] | {"arguments": json.loads(call["function"]["arguments"])}
            calls.append(call | {"function": function})
        if "tool_calls" in self._source:
            return turn | {"content": "", "tool_calls": calls}
        return {"role": "assistant", "content": json.dumps([call["function"] for call in calls])}

    def _render(self, messages: list[Message], variables: Json) -> str:
        """Apply the chat template, and check that it has left out no system turn and no tool result."""
        has_system_turn = messages[0]["role"] == "system" and bool(messages[0]["content"].strip())
        advice = ""
        if has_system_turn:
            advice = "; if it takes no system turn, move the text of prompts.system into prompts.question"
        tool_results = [turn["content"].strip() for turn in messages if turn["role"] == "tool"]
        try:
            text: str = self.tokenizer.apply_chat_template(
                messages,
                chat_template=self._source,
                add_generation_prompt=True,
                tokenize=False,
                **({"enable_thinking": False} | variables),
            )
        except (jinja2.TemplateError, TypeError) as error:
            # The turns before the first tool result have been rendered for an earlier request, so they are fine.
            if tool_results:
                raise ToolTurnError(f"its chat template rejects a tool's result ({error})") from None
            raise InputError(f"its chat template rejects the conversation ({error}){advice}") from None

        if has_system_turn and text == self._render(messages[1:], variables):
            raise InputError(f"its chat template leaves the system turn out{advice}")
        for result in tool_results:
            # Some templates write a result as a JSON string.
            escaped_result = json.dumps(result, ensure_ascii=False)[1:-1]
            if result not in text and escaped_result not in text:
                raise ToolTurnError("its chat template leaves a tool's result out")
        return text


@lru_cache(CACHED_TEMPLATES)
def load_template(weights: ModelWeights) -> Template:
    """Load a model's tokenizer and chat template, without its weights.

    Raises:
        InputError: If the tokenizer cannot be loaded.
    """
    from transformers import AutoTokenizer

    owner = find_tokenizer_owner(weights)
    if owner != weights:
        return load_template(owner)
    try:
        tokenizer = AutoTokenizer.from_pretrained(owner.source, revision=owner.hub_revision, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load its tokenizer ({type(error).__name__})") from None
    return Template(tokenizer)


@cache
def find_tokenizer_owner(weights: ModelWeights) -> ModelWeights:
    """Return the base of an adapter that was saved without a tokenizer, and otherwise the same weights."""
    if weights.base and not weights.has_file("tokenizer_config.json"):
        return weights.base
    return weights


def _drop_repeated_opener(turn_opening: str, prefill: str) -> str:
    """Remove the mark that opens a prefill's thinking, if the template has already written that mark."""
    for opener in CLOSERS:
        if turn_opening.rstrip().endswith(opener) and prefill.startswith(opener):
            written_whitespace = turn_opening.rpartition(opener)[2]
            return prefill.removeprefix(opener).removeprefix(written_whitespace)
    return prefill


def _closer_still_awaited(turn_opening: str, prefill: str) -> re.Pattern[str] | None:
    """Return the closer for the thinking that the template itself opened, or None if the prefill has closed it."""
    closer = awaited_closer(turn_opening)
    return None if closer is None or closer.search(prefill) else closer


def _ends_with_closer(prefill: str) -> bool:
    text = prefill.rstrip()
    return any(re.search(rf"(?:{closer.pattern})\Z", text) for closer in CLOSERS.values()) if text else False


def _find_variables(source: str) -> set[str]:
    # The `generation` block is an addition of transformers, which plain Jinja cannot parse.
    plain_source = re.sub(r"\{%-?\s*(end)?generation\s*-?%\}", "", source)
    environment = jinja2.Environment(extensions=["jinja2.ext.loopcontrols"])
    return find_undeclared_variables(environment.parse(plain_source))


def _fix_date(source: str) -> str:
    """Replace calls such as `strftime_now("%Y")` in a template's text, so that they always give `FIXED_DATE`."""
    source = re.sub(r"""strftime_now\(\s*(["'].*?["'])\s*\)""", lambda call: FIXED_DATE.strftime(call[1]), source)
    if re.search(r"strftime_now\s*\(", source):
        raise InputError("its chat template prints today's date in a way that cannot be fixed; edit it in a copy")
    return source
