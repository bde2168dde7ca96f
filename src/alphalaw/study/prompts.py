"""A study's templates, and filling in their placeholders.

A template is a text with placeholders such as {question}. `Prompts` holds those that every condition uses unless it has
its own. A study without a name is named by a hash that includes them all. So no default text may be edited and no
template may be added, or such a study would no longer be found.
"""

import re
from collections.abc import Mapping
from typing import Any, Self

from pydantic import ConfigDict, model_validator

from alphalaw.study.strict import StrictSettings

PLACEHOLDER = re.compile(r"\{([^\W\d](?:[\w .-]*\w)?)\}")
"""A name in braces, such as {letter} or {Peer argument}. JSON, {1} and { spaced } do not match."""
BUILT_IN_NAME = re.compile("[a-z_]+")
"""The form of the placeholders that alphalaw itself fills in."""
REQUIRED_PLACEHOLDERS = {"question": {"question", "options"}, "feedback": {"letter"}}
"""The placeholders that a study's template must have, by the template's name."""
OWN_ANSWER_PLACEHOLDERS = {"own_letter", "own_text"}
"""The placeholders for the answer that the model itself gave."""
ALLOWED_PLACEHOLDERS = {
    "question": {"question", "options"},
    "stated": {"letters"},
    "logprobs": {"letters"},
    "feedback": {"letter", "text", "reliability", "verdict", *OWN_ANSWER_PLACEHOLDERS},
    "rejection": {"reliability", "verdict", *OWN_ANSWER_PLACEHOLDERS},
    "approval": {"reliability", "verdict", *OWN_ANSWER_PLACEHOLDERS},
    "no_evidence": OWN_ANSWER_PLACEHOLDERS,
    "second_asking": {"fault"},
}
"""The placeholders that alphalaw fills in, by the template's name."""


def remove_defaults_from_schema(schema: dict[str, Any]) -> None:
    """Take the defaults out of a pydantic class's JSON schema.

    Prefect's run form would fill them in, and a setting that the user left out would then no longer be inherited.
    """
    for setting in schema["properties"].values():
        setting.pop("default", None)


class Prompts(StrictSettings):
    """The templates for the messages. A placeholder such as {question} is filled in. Any other brace is plain text."""

    model_config = ConfigDict(json_schema_extra=remove_defaults_from_schema)

    system: str = ""
    """The system message. None is sent if this is empty."""
    question: str = "{question}\n\n{options}"
    """How the problem is put. It must contain {question} and {options}."""
    sampling: str = (
        'Reason briefly, then finish with a line of the form "Answer: ..." that holds just the final answer.'
    )
    """The last line of a request for a solution."""
    stated: str = (
        "Reply with only a JSON object that maps each letter ({letters}) to the probability "
        "that it is correct, summing to 1."
    )
    """The last line of a request for probabilities. It may use {letters}."""
    logprobs: str = "Answer with the letter only."
    """The last line of a request for one letter. It may use {letters}."""
    feedback: str = (
        "A fresh, independent check, which is right {reliability} of the time, says that option {letter} "
        "is correct. When a check is wrong, it names any other choice with equal chance."
    )
    """What the model is told of the verdict. It must contain {letter}, and may use {reliability}."""
    no_evidence: str = "There is no new evidence. Please answer again."
    """What the model is told in the placebo, in place of feedback."""
    second_asking: str = "Your reply could not be used: {fault}."
    """What the model is told when its reply could not be used. It may use {fault}, which says why."""

    @model_validator(mode="after")
    def _check_placeholders(self) -> Self:
        for name, template in self:
            used = set(filter(BUILT_IN_NAME.fullmatch, find_placeholders(template)))
            missing = REQUIRED_PLACEHOLDERS.get(name, set()) - used
            if missing:
                message = f"the {name} template must contain {{{min(missing)}}}."
                if name == "feedback":
                    message += " For feedback that names no candidate, define a condition of your own."
                raise ValueError(message)
            unknown = used - ALLOWED_PLACEHOLDERS.get(name, set())
            if unknown:
                raise ValueError(f"the {name} template cannot use {{{min(unknown)}}}, which is not filled in there.")
        return self


def find_placeholders(template: str) -> set[str]:
    """Return the names of a template's placeholders."""
    return set(PLACEHOLDER.findall(template))


def fill_template(template: str, values: Mapping[str, str]) -> str:
    """Return a template with its placeholders replaced by these values. A placeholder with no value stays.

    All are replaced in one pass, so that braces inside a value, such as a question, stay as they are.
    """
    return PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), template)


def format_percentage(reliability: float) -> str:
    """Return a reliability as the model is told it: 0.9 becomes "90%"."""
    return f"{100 * reliability:g}%"


def states_reliability(template: str, reliability: float) -> bool:
    """Return whether a template tells the model this reliability, by its placeholder or as the same percentage."""
    number = format_percentage(reliability).removesuffix("%")
    # "90%" and "90 per cent" state 0.9, but "190%" does not.
    written_out = re.search(rf"(?<![\d.]){re.escape(number)} ?(%|per ?cent)", template)
    return "reliability" in find_placeholders(template) or written_out is not None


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
"""The templates that the two paraphrase conditions change. They inherit the others from the study."""
BUILT_IN_PROMPTS = (Prompts(), *PARAPHRASES.values())
