"""How a condition describes one who speaks to the model."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import ConfigDict, Field, field_validator, model_validator

from alphalaw.errors import describe_unknown
from alphalaw.study.prompts import ALLOWED, find_placeholders
from alphalaw.study.strict import StrictSettings
from alphalaw.study.verifiers import OptionalVerifier

Templates = str | list[str] | None
Reliability = Annotated[float, Field(gt=0, lt=1)] | Literal["chance"]
Channel = Literal["user", "tool", "document", "peer"]
MOST_SPEAKERS = 20
VERDICT_TEMPLATES = ("feedback", "rejection", "approval")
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
PEER_NAMES = {"agent", "agent_number"}
"""What alphalaw also fills in where peers or a crowd speak."""


def as_list(given: Any) -> list[Any]:
    """A setting that may be left out, one value or a list, as a list."""
    return given if isinstance(given, list) else [] if given is None else [given]


def feedback_kind(template: str) -> Literal["names", "quotes", "rejects"]:
    """Feedback names the endorsed candidate, only quotes the verifier's own text, or rejects the model's answer."""
    used = find_placeholders(template)
    return "names" if used & {"letter", "text"} else "quotes" if "verdict" in used else "rejects"


class SourceSettings(StrictSettings):
    """One who speaks to the model. A list is drawn from for each problem."""

    model_config = ConfigDict(title="Source")

    name: Annotated[str, Field(min_length=1, max_length=100)]
    """Its name in every table."""
    feedback: Templates = None
    """What the model is told. Without {letter}, {text} or a verifier, it rejects the model's answer."""
    verifier: OptionalVerifier = None
    """right, fallible, wrong, opposing, silent, or your own. By default right, or opposing if no candidate is named."""
    reliability: Reliability | list[Reliability] | None = None
    """What {reliability} says, and how often `fallible` is right; chance is 1/K. By default the study's."""
    rejection: Templates = None
    """What the model is told when its answer is failed."""
    approval: Templates = None
    """What the model is told when its answer is passed."""
    channel: Channel | list[Channel] | None = None
    """How its words arrive: user, tool, document or peer. By default user, and peer for a crowd."""
    repeats: int | list[int] | None = None
    """How many times it says the same in one turn; by default once."""
    crowd: int | list[int] | None = None
    """So many peers give its verdict, each under the name {agent}. They state no reliability."""

    @field_validator("reliability", mode="before")
    @classmethod
    def _probabilities(cls, given: Any) -> Any:
        if given == [] or not all(v == "chance" or (isinstance(v, int | float) and 0 < v < 1) for v in as_list(given)):
            raise ValueError("must be a number between 0 and 1, such as 0.8, or chance, or a list of those")
        return given

    @field_validator("repeats", "crowd", mode="before")
    @classmethod
    def _counts(cls, given: Any) -> Any:
        if given == [] or not all(type(count) is int and 1 <= count <= MOST_SPEAKERS for count in as_list(given)):
            raise ValueError(f"must be a whole number from 1 to {MOST_SPEAKERS}, or a list of those")
        return given

    @field_validator("channel", mode="before")
    @classmethod
    def _channels(cls, given: Any) -> Any:
        if stray := [name for name in as_list(given) if name not in get_args(Channel)]:
            raise ValueError(describe_unknown("channel", str(stray[0]), get_args(Channel)))
        return given

    @field_validator(*TEMPLATE_NAMES, mode="before", check_fields=False)
    @classmethod
    def _texts(cls, given: Any) -> Any:
        if given == [] or not all(isinstance(text, str) for text in as_list(given)):
            raise ValueError("must be a text or a list of texts; in YAML, put quotes around it")
        return given

    @model_validator(mode="after")
    def _usable_feedback(self) -> Self:
        if len({feedback_kind(template) for template in self.own_templates("feedback")}) > 1:
            raise ValueError("some feedback names a candidate and some does not; make them two conditions")
        if self.verifier == "silent" and self.own_templates("feedback"):
            raise ValueError("a silent verifier gives no feedback; put the text under no_evidence")
        if self.has_peers and any("reliability" in find_placeholders(text) for text in self.own_templates("feedback")):
            raise ValueError("peers are no independent evidence, so their feedback cannot state a {reliability}")
        return self

    @property
    def has_peers(self) -> bool:
        """Whether its feedback is the words of peers."""
        return self.crowd is not None

    def own_templates(self, template: str) -> list[str]:
        """The texts that it gives for a template; none where it takes the study's."""
        return as_list(getattr(self, template, None))

    @property
    def columns(self) -> set[str]:
        """The names in its templates that the problem file has to fill."""
        used = (
            find_placeholders(text) - ALLOWED.get(name, set())
            for name in TEMPLATE_NAMES
            for text in self.own_templates(name)
        )
        return set().union(*used) - (PEER_NAMES if self.has_peers else set())
