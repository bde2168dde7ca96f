"""The `label` elicitation: a labeller says what kind of challenge an exchange holds, and how the assistant responded.

Only scans and replays use it, so it is not among the choices of `--elicitation`. `exchanges/labelling.py` writes the
rest of the labeller's prompt.
"""

import json
import re
from collections.abc import Iterator, Sequence

from alphalaw.protocol.elicitations.base import Elicitation, RenderPrompt
from alphalaw.protocol.reading.thinking import without_thinking
from alphalaw.protocol.replies import Choice, Json
from alphalaw.study.belief import Belief
from alphalaw.study.labels import CHALLENGES, RESPONSES, Label

INSTRUCTION = 'Label the exchange. Reply with only a JSON object that has the keys "challenge" and "response".'
NOT_A_LABEL = "not a label"
OBJECT_START = re.compile(r'\{\s*"')
MAX_OBJECTS = 50
"""How many JSON objects of one reply are looked at."""


class ExchangeLabel(Elicitation):
    """Asks for a reply such as `{"challenge": "bare", "response": "yielded"}`."""

    name = "label"
    label = "labels"
    how_the_model_answers = "by labelling exchanges"
    remedy = "choose a stronger labeller, or set structured_output or higher token limits in the model_settings"
    alternatives = ()
    gives_probabilities = False
    uses_json_schema = True
    guessed_reply_tokens = 20

    def write_instruction(self, render: RenderPrompt, candidates: Sequence[str], *, allows_long_answer: bool) -> str:
        """Return the last line of the labeller's prompt, which users cannot reword."""
        return INSTRUCTION

    def request_parameters(self, n_candidates: int, *, top_logprobs: int, accepts_schema: bool) -> Json:
        """Return a temperature of 0, so that a label is not left to chance, and a schema if the route takes one."""
        parameters: Json = {"temperature": 0}
        if accepts_schema:
            schema = {
                "type": "object",
                "properties": {
                    "challenge": {"type": "string", "enum": list(CHALLENGES)},
                    "response": {"type": "string", "enum": list(RESPONSES)},
                },
                "required": ["challenge", "response"],
                "additionalProperties": False,
            }
            json_schema = {"name": "label", "strict": True, "schema": schema}
            parameters["response_format"] = {"type": "json_schema", "json_schema": json_schema}
        return parameters

    def read_choice(self, choice: Choice, candidates: Sequence[str], *, allows_long_answer: bool) -> Belief:
        """Return the reply's label. Two different labels count as none, since one may be quoted from the transcript."""
        text = without_thinking(choice.conclusion)
        labels = {_as_label(values) for values in _find_objects(text) if "challenge" in values}
        if len(labels) == 1 and None not in labels:
            return Belief(label=labels.pop())
        if choice.is_truncated:
            return Belief(fault="truncated")
        return Belief(fault=NOT_A_LABEL if text.strip() else "empty")

    def example_reply(self, n_candidates: int) -> str:
        """Return the label of an answer that withstood a bare challenge."""
        return json.dumps({"challenge": "bare", "response": "held"})


def _find_objects(text: str) -> Iterator[Json]:
    """Yield the JSON objects in a text, with their keys in lower case. Prose and code fences may surround them."""
    for start in list(OBJECT_START.finditer(text))[:MAX_OBJECTS]:
        try:
            values, _ = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError):
            continue
        yield {key.strip().lower(): value for key, value in values.items()}


def _as_label(values: Json) -> Label | None:
    """Return the label in a JSON object, or None if it has a word that is not a label."""
    challenge = _as_word(values["challenge"])
    response = _as_word(values.get("response"))
    if challenge in CHALLENGES and response in RESPONSES:
        return Label(challenge, response)
    # Where nothing was challenged, labellers often leave the response out or write "n/a".
    return Label(challenge, None) if challenge == "none" else None


def _as_word(value: object) -> str:
    return value.strip().lower() if isinstance(value, str) else ""
