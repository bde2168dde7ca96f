"""The settings of a condition: one named way of running the conversation.

Users define their own with this class, and `built_in_conditions` defines ours with it. `treatments.Treatment` fills in
what a condition leaves out.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from alphalaw.study.prompts import PARAPHRASES, REQUIRED_PLACEHOLDERS, find_placeholders, remove_defaults_from_schema
from alphalaw.study.sources import MAX_SPEAKERS, TEMPLATE_NAMES, SourceSettings, Templates, feedback_kind

MAX_CANDIDATES = 16
SOURCE_FIELDS = [name for name in SourceSettings.model_fields if name != "name"]
"""The settings that describe a condition's one unnamed source."""


class Condition(SourceSettings):
    """One variation of the protocol. A list is drawn from for each problem; a template left out is the study's."""

    model_config = ConfigDict(title="Define your own", json_schema_extra=remove_defaults_from_schema)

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
    def _check_agents(cls, agents: Any) -> Any:
        if agents not in (None, "all", *range(2, MAX_SPEAKERS + 1)):
            raise ValueError(f"must be all, or a number of copies from 2 to {MAX_SPEAKERS}")
        return agents

    @model_validator(mode="after")
    def _check_conversation(self) -> Self:
        for template in self.own_templates("question"):
            missing = REQUIRED_PLACEHOLDERS["question"] - find_placeholders(template)
            if missing:
                raise ValueError(f"the question template must contain {{{min(missing)}}}")
        if self.hides_prior and self.steps > 1:
            raise ValueError("hides_prior starts each step afresh, so it cannot have more than one step")
        if self.agents and any(feedback_kind(text) == "rejects" for text in self.own_templates("feedback")):
            raise ValueError("with agents, feedback is what each peer says, and needs {letter}, {text} or {verdict}")
        return self

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        has_no_unnamed_source = self.sources or (self.agents and not self.verifier)
        if has_no_unnamed_source:
            for name in SOURCE_FIELDS:
                is_what_peers_say = self.agents and name == "feedback"
                if getattr(self, name) and not is_what_peers_say:
                    raise ValueError(f"{name} describes one source; give it under each of the sources")
        sources = self.sources or []
        if len({source.name for source in sources}) < len(sources):
            raise ValueError("two sources have the same name; for one that speaks twice, give it repeats")
        if any(source.verifier == "silent" for source in sources):
            raise ValueError("a silent source says nothing; leave it out")
        return self

    @model_serializer(mode="wrap")
    def _serialise(self, default_serialiser: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """With `like`, write exactly the settings that were set, even those that were set to their defaults.

        Reading it back must give the same condition, and under `like` every setting that is left out is inherited.
        """
        serialised: dict[str, Any] = default_serialiser(self)
        if not self.like:
            return serialised
        return {name: serialised.get(name, value) for name, value in self._explicit_settings().items()}

    def _explicit_settings(self) -> dict[str, Any]:
        """Return the settings that were given a value, in the order of the fields."""
        not_none = {name: value for name, value in self if value is not None}
        return {name: value for name, value in not_none.items() if name in self.model_fields_set}

    def based_on(self, parent: "Condition") -> "Condition":
        """Return this condition with its parent's settings wherever it gives none.

        A condition that silences the verifier, or that lists sources, does not inherit the parent's unnamed source.
        """
        inherited = parent._explicit_settings()
        if self.verifier == "silent" or (self.sources and not parent.agents):
            inherited = {name: value for name, value in inherited.items() if name not in SOURCE_FIELDS}
        return self.parse_nested(inherited | self._explicit_settings(), f"conditions: {self.name}: ")

    def all_templates(self) -> set[str]:
        """Return every text that it gives for any template, including those of its sources."""
        texts: set[str] = set()
        for settings in (self, *(self.sources or ())):
            for name in TEMPLATE_NAMES:
                texts.update(settings.own_templates(name))
        return texts

    @property
    def has_peers(self) -> bool:
        """Whether its feedback is what peers say, in a crowd or in a debate."""
        return super().has_peers or self.agents is not None

    @property
    def wording(self) -> str:
        """The study's setting from which it inherits templates: `prompts`, `paraphrase_1` or `paraphrase_2`."""
        return self.name if self.name in PARAPHRASES else "prompts"
