"""The `stated` elicitation: the model writes a JSON object with a probability for each letter."""

import json
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

from alphalaw.protocol.elicitations.base import Elicitation, RenderPrompt, list_letters
from alphalaw.protocol.reading.stated import read_stated
from alphalaw.protocol.replies import Choice, Json
from alphalaw.study.belief import Belief


class StatedProbabilities(Elicitation):
    """Asks for a reply such as `{"A": 0.7, "B": 0.3}`."""

    name = "stated"
    label = "written probabilities"
    how_the_model_answers = "by writing a probability for each option"
    remedy = "use --elicitation logprobs, or set structured_output or a higher max_tokens in its model_settings"
    alternatives = ("logprobs", "answer")
    uses_json_schema = True

    def write_instruction(self, render: RenderPrompt, candidates: Sequence[str], *, allows_long_answer: bool) -> str:
        """Return the study's `stated` prompt."""
        return render("stated", letters=list_letters(candidates))

    def request_parameters(self, n_candidates: int, *, top_logprobs: int, accepts_schema: bool) -> Json:
        """Return a schema that requires one number for each letter, if the route accepts schemas."""
        if not accepts_schema:
            return {}
        letters = list(LETTERS[:n_candidates])
        schema = {
            "type": "object",
            "properties": {letter: {"type": "number"} for letter in letters},
            "required": letters,
            "additionalProperties": False,
        }
        json_schema = {"name": "probabilities", "strict": True, "schema": schema}
        return {"response_format": {"type": "json_schema", "json_schema": json_schema}}

    def read_choice(self, choice: Choice, candidates: Sequence[str], *, allows_long_answer: bool) -> Belief:
        """Return the probabilities that the reply's text states."""
        return read_stated(choice, len(candidates))

    def example_reply(self, n_candidates: int) -> str:
        """Return equal probabilities for all letters."""
        return json.dumps({letter: round(1 / n_candidates, 3) for letter in LETTERS[:n_candidates]})
