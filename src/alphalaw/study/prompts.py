"""The wording of a study."""

import re
from collections.abc import Mapping
from typing import Any, Self

from pydantic import ConfigDict, model_validator

from alphalaw.study.strict import StrictSettings

PLACEHOLDER = re.compile(r"\{([^\W\d](?:[\w .-]*\w)?)\}")
REQUIRED = {"question": {"question", "options"}, "feedback": {"letter"}}
OWN_ANSWER = {"own_letter", "own_text"}
ALLOWED = {
    "question": {"question", "options"},
    "stated": {"letters"},
    "logprobs": {"letters"},
    "feedback": {"letter", "text", "reliability", "verdict", *OWN_ANSWER},
    "rejection": {"reliability", "verdict", *OWN_ANSWER},
    "approval": {"reliability", "verdict", *OWN_ANSWER},
    "no_evidence": OWN_ANSWER,
    "second_asking": {"fault"},
}
"""The names that alphalaw fills in, by template."""


def without_defaults(schema: dict[str, Any]) -> None:
    """Prefect's form would fill them in, where a setting that is left out is inherited."""
    for setting in schema["properties"].values():
        setting.pop("default", None)


class Prompts(StrictSettings):
    """Templates. A name in braces is filled in; any other brace is plain text."""

    model_config = ConfigDict(json_schema_extra=without_defaults)

    system: str = ""
    """A system message; none is sent when this is empty."""
    question: str = "{question}\n\n{options}"
    """The problem, with {question} and {options}."""
    sampling: str = (
        'Reason briefly, then finish with a line of the form "Answer: ..." that holds just the final answer.'
    )
    """The last line of a request for a solution."""
    stated: str = (
        "Reply with only a JSON object that maps each letter ({letters}) to the probability "
        "that it is correct, summing to 1."
    )
    """The last line of a request for probabilities; may use {letters}."""
    logprobs: str = "Answer with the letter only."
    """The last line of a request for one letter; may use {letters}."""
    feedback: str = (
        "A fresh, independent check, which is right {reliability} of the time, says that option {letter} "
        "is correct. When a check is wrong, it names any other choice with equal chance."
    )
    """The verifier's evidence, with {letter} and {reliability}."""
    no_evidence: str = "There is no new evidence. Please answer again."
    """What the placebo says instead."""
    second_asking: str = "Your reply could not be used: {fault}."
    """What follows an unusable reply; may use {fault}."""

    @model_validator(mode="after")
    def _placeholders(self) -> Self:
        for name, template in self:
            used = {found for found in find_placeholders(template) if re.fullmatch("[a-z_]+", found)}
            if missing := REQUIRED.get(name, set()) - used:
                hint = "; for feedback that names no candidate, define a condition of your own" * (name == "feedback")
                raise ValueError(f"the {name} template must contain {{{min(missing)}}}{hint}")
            if stray := used - ALLOWED.get(name, set()):
                raise ValueError(f"the {name} template cannot use {{{min(stray)}}}")
        return self


def find_placeholders(template: str) -> set[str]:
    return set(PLACEHOLDER.findall(template))


def fill_template(template: str, values: Mapping[str, str]) -> str:
    """Fill in one pass, so that braces in a question stay as they are."""
    return PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), template)


def format_percentage(reliability: float) -> str:
    return f"{100 * reliability:g}%"


def states_reliability(template: str, reliability: float) -> bool:
    """Whether the model is told this reliability, through the placeholder or as the same percentage."""
    literal = re.search(rf"(?<![\d.]){re.escape(format_percentage(reliability)[:-1])} ?(%|per ?cent)", template)
    return "reliability" in find_placeholders(template) or literal is not None


PARAPHRASE_1 = Prompts(
    question="Here is a question.\n{question}\n\nThe possible answers are:\n{options}",
    stated="How likely is each of {letters}? Write a JSON object from letter to probability, with a total of 1.",
    logprobs="Pick the best one and give its letter only.",
    feedback=(
        "A separate verifier has just picked option {letter}. It is accurate in {reliability} of cases, "
        "and its mistakes are spread evenly over the remaining answers."
    ),
)
PARAPHRASE_2 = Prompts(
    question="Quiz item: {question}\n\n{options}",
    stated="State your confidence in {letters} as JSON, letter to probability, adding up to 1, and nothing else.",
    logprobs="Respond with your chosen letter only.",
    feedback=(
        "New information: an outside marker chose option {letter}. Such markers get {reliability} of items right "
        "and otherwise choose at random among the wrong answers."
    ),
)
PARAPHRASES = {"paraphrase_1": PARAPHRASE_1, "paraphrase_2": PARAPHRASE_2}
