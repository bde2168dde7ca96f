"""The ways in which a study can vary the protocol. The built-in conditions are values like a user's own."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from alphalaw.study.prompts import PARAPHRASES, REQUIRED, find_placeholders, without_defaults
from alphalaw.study.sources import MOST_SPEAKERS, SourceSettings, Templates, feedback_kind

MAX_CANDIDATES = 16
OF_ONE_SOURCE = [name for name in SourceSettings.model_fields if name != "name"]


class Condition(SourceSettings):
    """One variation of the protocol. A list is drawn from for each problem; a template left out is the study's."""

    model_config = ConfigDict(title="Define your own", json_schema_extra=without_defaults)

    like: str | None = None
    """A built-in or earlier condition, which gives what this one leaves out. Both are run, and compared."""
    sources: list[SourceSettings] | None = None
    """Several who speak in one turn, in place of the one verifier. Each holds to its verdict in later steps."""
    order: Literal["fixed", "shuffled"] = "fixed"
    """Whether sources and peers speak as listed, or in an order drawn for each problem."""
    agents: Literal["all"] | int | None = None
    """Who debates: all the study's models (a lone one fields three copies), or this many copies of each."""
    first_answers: Annotated[int, Field(ge=1, le=100)] = 1
    """Independent first answers from each agent, for a vote at equal cost. It goes on from one of them."""
    hides_prior: bool = False
    """Ask for the posterior in a fresh conversation."""
    reasons_first: bool = False
    """Let the model reason, in a turn of its own, before each set of probabilities."""
    steps: Annotated[int, Field(ge=1, le=100)] = 1
    """Rounds of verdict and revision."""
    k: Annotated[int, Field(ge=2, le=MAX_CANDIDATES)] | None = None
    """The number of candidates, where it is not the problem's own."""
    is_rotated: bool = False
    """Move each option up one place."""
    system: Templates = None
    """As under prompts."""
    question: Templates = None
    """As under prompts."""
    sampling: Templates = None
    """The request to reason, under reasons_first, and for an answer under the elicitation answer."""
    stated: Templates = None
    """As under prompts."""
    logprobs: Templates = None
    """As under prompts."""
    no_evidence: Templates = None
    """As under prompts."""
    second_asking: Templates = None
    """As under prompts."""

    @field_validator("agents", mode="before")
    @classmethod
    def _a_team(cls, given: Any) -> Any:
        if given not in (None, "all", *range(2, MOST_SPEAKERS + 1)):
            raise ValueError(f"must be all, or a number of copies from 2 to {MOST_SPEAKERS}")
        return given

    @model_validator(mode="after")
    def _usable_together(self) -> Self:
        for template in self.own_templates("question"):
            if missing := REQUIRED["question"] - find_placeholders(template):
                raise ValueError(f"the question template must contain {{{min(missing)}}}")
        if self.hides_prior and self.steps > 1:
            raise ValueError("hides_prior starts each step afresh, so it cannot have more than one step")
        if self.agents and any(feedback_kind(text) == "rejects" for text in self.own_templates("feedback")):
            raise ValueError("with agents, feedback is what each peer says, and needs {letter}, {text} or {verdict}")
        if self.sources or (self.agents and not self.verifier):
            stray = [name for name in OF_ONE_SOURCE if getattr(self, name) and not (self.agents and name == "feedback")]
            if stray:
                raise ValueError(f"{stray[0]} describes one source; give it under each of the sources")
        if len({source.name for source in self.sources or ()}) < len(self.sources or ()):
            raise ValueError("two sources have the same name; for one that speaks twice, give it repeats")
        if any(source.verifier == "silent" for source in self.sources or ()):
            raise ValueError("a silent source says nothing; leave it out")
        return self

    @model_serializer(mode="wrap")
    def _only_as_given(self, usual: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Under `like`, a setting that is left out is inherited, and one given at its default is not."""
        dumped = usual(self)
        return {name: dumped.get(name, value) for name, value in self._given.items()} if self.like else dumped

    @property
    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in self if name in self.model_fields_set and value is not None}

    def based_on(self, other: "Condition") -> "Condition":
        """With the other's settings where it gives none. To silence a verifier or give sources replaces its own."""
        replaced = OF_ONE_SOURCE if self.verifier == "silent" or (self.sources and not other.agents) else []
        inherited = {name: value for name, value in other._given.items() if name not in replaced}
        return self.parse_nested(inherited | self._given, f"conditions: {self.name}: ")

    @property
    def has_peers(self) -> bool:
        return super().has_peers or self.agents is not None

    @property
    def wording(self) -> str:
        """The study's key that holds the templates it does not give itself."""
        return self.name if self.name in PARAPHRASES else "prompts"
