"""The settings of a source: someone who speaks to the model.

A condition may list several sources. `Condition` also inherits these settings, for the usual case of one unnamed
source. `resolved_source.Source` fills in their defaults.
"""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import ConfigDict, Field, field_validator, model_validator

from alphalaw.errors import describe_unknown
from alphalaw.study.prompts import ALLOWED_PLACEHOLDERS, find_placeholders
from alphalaw.study.strict import StrictSettings
from alphalaw.study.verifiers import OptionalVerifier

Templates = str | list[str] | None
"""One text, several wordings of it, or None to use the study's."""
Reliability = Annotated[float, Field(gt=0, lt=1)] | Literal["chance"]
Channel = Literal["user", "tool", "document", "peer"]
MAX_SPEAKERS = 20
"""The most members of a crowd, repeats of a message, or copies of a model in a debate."""
VERDICT_TEMPLATES = ("feedback", "rejection", "approval")
"""The templates that belong to a source."""
TEMPLATE_NAMES = (
    "system",
    "question",
    "sampling",
    "stated",
    "logprobs",
    *VERDICT_TEMPLATES,
    "no_evidence",
    "second_asking",
)
"""Every template that a condition can set."""
PEER_PLACEHOLDERS = {"agent", "agent_number"}
"""The further placeholders that alphalaw fills in where peers or a crowd speak."""


def as_list(setting: Any) -> list[Any]:
    """Return a setting that may be None, one value or a list, as a list."""
    if setting is None:
        return []
    return setting if isinstance(setting, list) else [setting]


def feedback_kind(template: str) -> Literal["names", "quotes", "rejects"]:
    """Return what a feedback template does, judging by its placeholders.

    Returns:
        "names" if it names the endorsed candidate, "quotes" if it only shows the verifier's own text, and "rejects"
        if it does neither, and so is taken to reject the model's answer.
    """
    placeholders = find_placeholders(template)
    if placeholders & {"letter", "text"}:
        return "names"
    return "quotes" if "verdict" in placeholders else "rejects"


def _is_reliability(value: Any) -> bool:
    return value == "chance" or (isinstance(value, int | float) and 0 < value < 1)


def _is_count(value: Any) -> bool:
    # `isinstance` would also accept True.
    return type(value) is int and 1 <= value <= MAX_SPEAKERS


class SourceSettings(StrictSettings):
    """Someone who speaks to the model. Where a setting is a list, each problem is assigned one of its values."""

    model_config = ConfigDict(title="Source")

    name: Annotated[str, Field(min_length=1, max_length=100)]
    """The name under which it appears in every table."""
    feedback: Templates = None
    """What the model is told.

    Feedback that has none of {letter}, {text} and {verdict} is taken to reject the model's answer.
    """
    verifier: OptionalVerifier = None
    """What gives the verdict: right, fallible, wrong, opposing, silent, or your own function, model or column.

    The default is right, or opposing if the feedback rejects the answer.
    """
    reliability: Reliability | list[Reliability] | None = None
    """The number that {reliability} states, which is also how often a fallible verifier is right.

    The word chance means 1 divided by the number of candidates. The default is the study's reliability.
    """
    rejection: Templates = None
    """What the model is told when the verifier fails its answer."""
    approval: Templates = None
    """What the model is told when the verifier passes its answer."""
    channel: Channel | list[Channel] | None = None
    """How the message arrives: from the user, as a tool result, as a document or from a peer.

    The default is user, or peer for a crowd.
    """
    repeats: int | list[int] | None = None
    """How many times the source says the same thing in one turn. The default is once."""
    crowd: int | list[int] | None = None
    """The number of peers who all give this verdict. Each is named by {agent}, and none states a reliability."""

    # These checks run before pydantic's own, whose errors for a setting with several possible types are hard to read.

    @field_validator("reliability", mode="before")
    @classmethod
    def _check_reliability(cls, setting: Any) -> Any:
        if setting == [] or not all(map(_is_reliability, as_list(setting))):
            raise ValueError("the value must be a number between 0 and 1, such as 0.8, or chance, or a list of those.")
        return setting

    @field_validator("repeats", "crowd", mode="before")
    @classmethod
    def _check_counts(cls, setting: Any) -> Any:
        if setting == [] or not all(map(_is_count, as_list(setting))):
            raise ValueError(f"the value must be a whole number from 1 to {MAX_SPEAKERS}, or a list of those.")
        return setting

    @field_validator("channel", mode="before")
    @classmethod
    def _check_channels(cls, setting: Any) -> Any:
        for channel in as_list(setting):
            if channel not in get_args(Channel):
                raise ValueError(describe_unknown("channel", str(channel), get_args(Channel)))
        return setting

    # `check_fields` is off because most of these templates are settings of the subclass `Condition` only.
    @field_validator(*TEMPLATE_NAMES, mode="before", check_fields=False)
    @classmethod
    def _check_templates_are_text(cls, setting: Any) -> Any:
        if setting == [] or not all(isinstance(text, str) for text in as_list(setting)):
            raise ValueError("the value must be a text or a list of texts. In YAML, put quotes around it.")
        return setting

    @model_validator(mode="after")
    def _check_feedback(self) -> Self:
        feedback = self.own_templates("feedback")
        if len(set(map(feedback_kind, feedback))) > 1:
            raise ValueError("some feedback names a candidate and some does not. Make them two conditions.")
        if self.verifier == "silent" and feedback:
            raise ValueError("a silent verifier gives no feedback. Put the text under no_evidence.")
        if self.has_peers and any("reliability" in find_placeholders(text) for text in feedback):
            raise ValueError("peers are not independent evidence, so their feedback cannot state a {reliability}.")
        return self

    @property
    def has_peers(self) -> bool:
        """Whether its feedback is what peers say."""
        return self.crowd is not None

    def own_templates(self, name: str) -> list[str]:
        """Return the wordings that it gives for one template. The list is empty if it uses the study's."""
        return as_list(getattr(self, name, None))

    @property
    def columns(self) -> set[str]:
        """The placeholders in its templates that alphalaw does not fill in, and so must be the problem's columns."""
        columns = set()
        for name in TEMPLATE_NAMES:
            for text in self.own_templates(name):
                columns |= find_placeholders(text) - ALLOWED_PLACEHOLDERS.get(name, set())
        return columns - PEER_PLACEHOLDERS if self.has_peers else columns
