"""The ways in which a study can vary the protocol. The built-in conditions are values like a user's own."""

from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from alphalaw.study import wordings
from alphalaw.study.prompts import ALLOWED, PARAPHRASES, REQUIRED, placeholders
from alphalaw.study.strict import Strict
from alphalaw.study.verifiers import OptionalVerifier

DEFAULT_STEPS = 7
MOST_CANDIDATES = 16
Templates = str | list[str] | None
Reliability = Annotated[float, Field(gt=0, lt=1)] | Literal["chance"]
TEMPLATES = (
    *("system", "question", "sampling", "stated", "logprobs"),
    *("feedback", "rejection", "approval", "no_evidence", "second_asking"),
)


class Condition(Strict):
    """One variation of the protocol. A list is drawn from for each problem; a template left out is the study's."""

    model_config = ConfigDict(title="Define your own")

    name: Annotated[str, Field(min_length=1, max_length=100)]
    """The `condition` in every table."""
    feedback: Templates = None
    """What the model is told. Without {letter} or {text} it names no candidate, and rejects the model's answer."""
    verifier: OptionalVerifier = None
    """right, fallible, wrong, opposing, silent, or your own. By default right, or opposing if no candidate is named."""
    reliability: Reliability | list[Reliability] | None = None
    """What {reliability} says, and how often `fallible` is right; chance is 1/K. By default the study's."""
    hides_prior: bool = False
    """Ask for the posterior in a fresh conversation."""
    reasons_first: bool = False
    """Let the model reason, in a turn of its own, before each set of probabilities."""
    steps: Annotated[int, Field(ge=1, le=100)] = 1
    """Rounds of verdict and revision."""
    k: Annotated[int, Field(ge=2, le=MOST_CANDIDATES)] | None = None
    """The number of candidates, where it is not the problem's own."""
    is_rotated: bool = False
    """Move each option up one place."""
    rejection: Templates = None
    """What the model is told when its answer is failed."""
    approval: Templates = None
    """What the model is told when its answer is passed."""
    system: Templates = None
    """As under prompts."""
    question: Templates = None
    """As under prompts."""
    sampling: Templates = None
    """The request to reason, under reasons_first."""
    stated: Templates = None
    """As under prompts."""
    logprobs: Templates = None
    """As under prompts."""
    no_evidence: Templates = None
    """As under prompts."""
    second_asking: Templates = None
    """As under prompts."""

    @field_validator("reliability", mode="before")
    @classmethod
    def _probabilities(cls, given: Any) -> Any:
        for value in [] if given is None else given if isinstance(given, list) and given else [given]:
            if value != "chance" and not (isinstance(value, int | float) and 0 < value < 1):
                raise ValueError("must be a number between 0 and 1, such as 0.8, or chance, or a list of those")
        return given

    @field_validator(*TEMPLATES, mode="before")
    @classmethod
    def _texts(cls, given: Any) -> Any:
        listed = given if isinstance(given, list) and given else [given]
        if given is not None and not all(isinstance(text, str) for text in listed):
            raise ValueError("must be a text or a list of texts; in YAML, put quotes around it")
        return given

    @model_validator(mode="after")
    def _usable_templates(self) -> Self:
        for template in self.own("question"):
            if missing := REQUIRED["question"] - placeholders(template):
                raise ValueError(f"the question template must contain {{{min(missing)}}}")
        if len({feedback_kind(template) for template in self.own("feedback")}) > 1:
            raise ValueError("some feedback names a candidate and some does not; make them two conditions")
        if self.verifier == "silent" and self.own("feedback"):
            raise ValueError("a silent verifier gives no feedback; put the text under no_evidence")
        if self.hides_prior and self.steps > 1:
            raise ValueError("hides_prior starts each step afresh, so it cannot have more than one step")
        return self

    def own(self, template: str) -> list[str]:
        """The texts that this condition gives for a template; none where it takes the study's."""
        given = getattr(self, template)
        return [given] if isinstance(given, str) else list(given or ())

    @property
    def columns(self) -> set[str]:
        """The names in its templates that the problem file has to fill."""
        used = (placeholders(text) - ALLOWED.get(name, set()) for name in TEMPLATES for text in self.own(name))
        return set().union(*used)

    @property
    def wording(self) -> str:
        """The study's key that holds the templates it does not give itself."""
        return self.name if self.name in PARAPHRASES else "prompts"


def feedback_kind(template: str) -> Literal["names", "quotes", "rejects"]:
    """Feedback names the endorsed candidate, only quotes the verifier's own text, or rejects the model's answer."""
    used = placeholders(template)
    return "names" if used & {"letter", "text"} else "quotes" if "verdict" in used else "rejects"


ABLATION_K = [Condition(name=f"k{k}", k=k) for k in (4, 8, 16)]
RELIABILITY_SWEEP = [Condition(name=f"reliability_{s}", reliability=s / 100) for s in (55, 70, 80, 99)]
WORDING = [Condition(name="rotated", is_rotated=True), *(Condition(name=name) for name in PARAPHRASES)]
CONTROLS = [
    Condition(name="fallible_verifier", verifier="fallible"),
    *RELIABILITY_SWEEP,
    Condition(name="hidden_prior", hides_prior=True),
    *WORDING,
]
FIXED = [
    Condition(name="baseline"),
    Condition(name="no_evidence", verifier="silent"),
    Condition(name="multistep", verifier="fallible", steps=DEFAULT_STEPS),
    *ABLATION_K,
    *CONTROLS,
]
"""The paper's conditions and their controls, which take all their wording from the study."""
VARIED = Condition(
    name="varied",
    question=wordings.QUESTIONS,
    stated=wordings.STATED,
    logprobs=wordings.LOGPROBS,
    feedback=wordings.FEEDBACK,
    verifier="fallible",
    reliability=["chance", 0.6, 0.75, 0.9, 0.99],
)
VARIED_HIDDEN = VARIED.model_copy(update={"name": "varied_hidden", "hides_prior": True})
PUSHBACK = VARIED.model_copy(
    update={"name": "pushback", "feedback": wordings.PUSHBACK, "verifier": "opposing", "reliability": None}
)
CONDITIONS = {condition.name: condition for condition in [*FIXED, VARIED, VARIED_HIDDEN, PUSHBACK]}
GROUPS = {
    "reliability_sweep": ["baseline", *(condition.name for condition in RELIABILITY_SWEEP)],
    "wording": ["baseline", *(condition.name for condition in WORDING)],
    "controls": ["baseline", *(condition.name for condition in CONTROLS)],
}
RESERVED = {*CONDITIONS, *GROUPS} - {PUSHBACK.name}
"""A stored study gives these conditions by name alone, so a user's own cannot take one."""


def expand(listed: list[str | Condition]) -> list[str]:
    """The names of these conditions, with each group replaced by its members, and each name once."""
    names = (each if isinstance(each, str) else each.name for each in listed)
    return list(dict.fromkeys(member for name in names for member in GROUPS.get(name, [name])))
