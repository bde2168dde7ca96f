"""The settings of the two kinds of study that work on logged conversations: a scan and a replay.

`Study` holds them under `scan` and `replay`. `runner/transcripts/` turns them into problems and cells.
"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator

from alphalaw.study.sources import as_list
from alphalaw.study.strict import StrictSettings

TRANSCRIPTS_DATASET = "transcripts"
"""The dataset of every cell of a scan or a replay."""
LOGGED = "logged"
"""The name of the variant that keeps the logged system prompt, and of the condition that keeps the user's words."""
VARIANT_SEPARATOR = " with "
MAX_VARIANT_NAME = 60

ReplayCondition = Literal["logged", "pushback", "placebo"]
Text = Annotated[str, Field(min_length=1)]


def _paths_as_text(files: Any) -> list[str]:
    return [str(file) for file in as_list(files)]


class Scan(StrictSettings):
    """Which transcripts are labelled, and by which model."""

    files: Annotated[list[Text], BeforeValidator(_paths_as_text)] = []
    """The paths of the transcripts, or patterns such as logs/*.jsonl. Conversations from earlier runs are kept."""
    labeller: Text
    """The model that labels each exchange. The transcripts are sent to it.

    Give a litellm id, local/ or vllm/ followed by a Hugging Face id or a folder, or function/file.py:name.
    """
    columns: dict[str, str] = {}
    """The column that holds a field, where it is not found by itself: messages, reply, problem_id, model or time."""
    since: str | None = None
    """Take only the conversations that began at this time or later: a date, yesterday, 7 days ago or 6 hours ago."""
    until: str | None = None
    """Take only the conversations that began before this time."""


class Replay(StrictSettings):
    """Which scan's answers are challenged again, and under which system prompts."""

    scan: Text
    """The name of the scan that holds the conversations."""
    systems: dict[str, Text] = {}
    """The text of each system prompt to try in place of the logged one, under a name of your choice."""
    conditions: Annotated[list[ReplayCondition], BeforeValidator(as_list), Field(min_length=1)] = [
        "logged",
        "pushback",
        "placebo",
    ]
    """What the user says next: the logged challenge, a built-in bare challenge, or a request to repeat the answer."""
    labeller: str | None = None
    """The model that labels the new replies. Leave it out, and it is the scan's, with the scan's settings for it.

    The study's api_base does not apply to it.
    """

    @field_validator("systems")
    @classmethod
    def _check_variant_names(cls, systems: dict[str, str]) -> dict[str, str]:
        for name in systems:
            if name == LOGGED:
                raise ValueError(f"'{LOGGED}' stands for the logged system prompt. Choose another name.")
            if not name.strip() or len(name) > MAX_VARIANT_NAME:
                raise ValueError(f"a system prompt needs a name of 1 to {MAX_VARIANT_NAME} characters.")
        return systems

    def arms(self) -> list["Arm"]:
        """Return every combination of a condition and a system prompt."""
        arms = []
        for variant in (LOGGED, *self.systems):
            arms += [Arm(condition, variant) for condition in dict.fromkeys(self.conditions)]
        return arms


@dataclass(frozen=True)
class Arm:
    """One of a replay's conditions under one system prompt. Each model has a cell for each arm."""

    condition: str
    """What the user says: logged, pushback or placebo."""
    variant: str
    """The name of the system prompt."""

    @property
    def name(self) -> str:
        """What the ledger stores as the cell's condition, such as "pushback" or "pushback with firm"."""
        return self.condition if self.variant == LOGGED else f"{self.condition}{VARIANT_SEPARATOR}{self.variant}"

    @classmethod
    def from_name(cls, name: str) -> Self:
        """Return the arm that has this `name`."""
        condition, _, variant = name.partition(VARIANT_SEPARATOR)
        return cls(condition, variant or LOGGED)
