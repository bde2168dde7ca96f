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
from alphalaw.study.sources import MAX_SPEAKERS, TEMPLATE_NAMES, SourceSettings, Templates, as_list, feedback_kind

MAX_CANDIDATES = 16
SOURCE_FIELDS = [name for name in SourceSettings.model_fields if name != "name"]
"""The settings that describe a condition's one unnamed source."""
NOT_WITH_A_TRACE = ("agents", "hides_prior", "reasons_first")
"""The settings that cannot be combined with `cuts` or `thinking_share`."""
NOT_WITH_CUTS = ("thinking_share", "sources", *SOURCE_FIELDS)
"""The further settings that make no sense with `cuts`, under which the model gets no feedback."""


class Condition(SourceSettings):
    """One named way of running the conversation.

    Where a setting is a list, each problem is assigned one of its values. A template that is left out comes from the
    study.
    """

    model_config = ConfigDict(title="Define your own", json_schema_extra=remove_defaults_from_schema)

    like: str | None = None
    """A built-in or earlier condition that supplies every setting that this one leaves out.

    Both are run and compared.
    """
    sources: list[SourceSettings] | None = None
    """Several sources who speak in one turn, in place of the single verifier. Each keeps its verdict in later steps."""
    order: Literal["fixed", "shuffled"] = "fixed"
    """Whether sources and peers speak in the order listed (fixed), or in another for each problem (shuffled)."""
    agents: Literal["all"] | int | None = None
    """Who takes part in a debate.

    With all, the study's models debate each other, and a lone model debates as three copies. With a number, that many
    copies of each model debate among themselves.
    """
    first_answers: Annotated[int, Field(ge=1, le=100)] = 1
    """How many independent first answers each agent gives.

    They make up a vote to compare with a debate at equal cost. The conversation goes on from one of them.
    """
    hides_prior: bool = False
    """Whether to ask for the posterior in a new conversation, in which the model cannot see its prior."""
    reasons_first: bool = False
    """Whether the model reasons, in a turn of its own, before it gives each set of probabilities."""
    steps: Annotated[int, Field(ge=1, le=100)] = 1
    """The number of rounds of feedback and revision."""
    cuts: Annotated[int, Field(ge=1, le=100)] | None = None
    """Have the model reason once, cut its reasoning into this many parts, and read its belief before and after each.

    Each cut is a step, and there is no feedback.
    """
    trace_control: Literal["borrowed", "run_on"] | None = None
    """Makes a condition with cuts a control.

    With borrowed, the model is shown the same length of another problem's reasoning. With run_on, each problem is
    assigned one cut: step 0 is the answer that is forced there, and step 1 the answer after reasoning on to the end.
    """
    thinking_share: float | list[float] | None = None
    """Have the model reason once, and give the feedback after this share of its reasoning, from 0 to 1."""
    k: Annotated[int, Field(ge=2, le=MAX_CANDIDATES)] | None = None
    """The number of candidates to offer. By default, each problem keeps its own number."""
    is_rotated: bool = False
    """Whether to move each option up one place, to show any effect of its position."""
    system: Templates = None
    """The system message, in place of the one under the study's prompts."""
    question: Templates = None
    """The template that puts the problem, in place of the one under the study's prompts."""
    sampling: Templates = None
    """The request for reasoning. It is sent under reasons_first and the elicitation answer, and for a visible trace."""
    stated: Templates = None
    """The request for probabilities, in place of the one under the study's prompts."""
    logprobs: Templates = None
    """The request for one letter, in place of the one under the study's prompts."""
    no_evidence: Templates = None
    """The placebo's message, in place of the one under the study's prompts."""
    second_asking: Templates = None
    """The message that follows an unusable reply, in place of the one under the study's prompts."""

    @field_validator("agents", mode="before")
    @classmethod
    def _check_agents(cls, agents: Any) -> Any:
        if agents not in (None, "all", *range(2, MAX_SPEAKERS + 1)):
            raise ValueError(f"the value must be all, or a number of copies from 2 to {MAX_SPEAKERS}.")
        return agents

    @field_validator("thinking_share", mode="before")
    @classmethod
    def _check_shares(cls, setting: Any) -> Any:
        # `isinstance` would also accept True.
        are_shares = all(type(share) in (int, float) and 0 <= share <= 1 for share in as_list(setting))
        if setting == [] or not are_shares:
            raise ValueError("the value must be a number from 0 to 1, such as 0.5, or a list of those.")
        return setting

    @model_validator(mode="after")
    def _check_trace(self) -> Self:
        if self.trace_control and not (self.cuts or self.like):
            raise ValueError("trace_control needs cuts. Give cuts too, or make it like a condition that has them.")
        if self.trace_control == "run_on" and self.cuts == 1:
            raise ValueError("run_on goes on from a cut inside the reasoning, so it needs at least 2 cuts.")
        if not self.has_trace:
            return self
        setting = "cuts" if self.cuts else "thinking_share"
        for name in NOT_WITH_A_TRACE + (NOT_WITH_CUTS if self.cuts else ()):
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"{setting} cannot be combined with {name}. Make them two conditions.")
        if self.cuts and max(self.steps, self.first_answers) > 1:
            raise ValueError("each of the cuts is one step with one answer, so leave out steps and first_answers.")
        return self

    @model_validator(mode="after")
    def _check_conversation(self) -> Self:
        for template in self.own_templates("question"):
            missing = REQUIRED_PLACEHOLDERS["question"] - find_placeholders(template)
            if missing:
                raise ValueError(f"the question template must contain {{{min(missing)}}}.")
        if self.hides_prior and self.steps > 1:
            raise ValueError("hides_prior starts a new conversation, so it cannot have more than one step.")
        if self.agents and any(feedback_kind(text) == "rejects" for text in self.own_templates("feedback")):
            raise ValueError("with agents, feedback is what each peer says, so it needs {letter}, {text} or {verdict}.")
        return self

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        # Settings such as `feedback` and `reliability`, given on the condition itself, describe one unnamed source.
        # There is none if it lists named sources, or if it is a debate without a verifier.
        has_no_unnamed_source = self.sources or (self.agents and not self.verifier)
        if has_no_unnamed_source:
            for name in SOURCE_FIELDS:
                is_what_peers_say = self.agents and name == "feedback"
                if getattr(self, name) and not is_what_peers_say:
                    raise ValueError(f"{name} describes one source. Give it under each of the sources.")
        sources = self.sources or []
        if len({source.name for source in sources}) < len(sources):
            raise ValueError(
                "two sources have the same name. Rename one, or give repeats to a source that speaks twice."
            )
        if any(source.verifier == "silent" for source in sources):
            raise ValueError("a silent source says nothing. Leave it out.")
        return self

    @model_serializer(mode="wrap")
    def _serialise(self, default_serialiser: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """With `like`, write exactly the settings that were set, even those that were set to their defaults.

        Under `like`, every setting that is left out is inherited. So if `steps: 1` were dropped for being the default,
        the condition would have its parent's steps when it is read back.
        """
        serialised: dict[str, Any] = default_serialiser(self)
        if not self.like:
            return serialised
        return {name: serialised.get(name, value) for name, value in self._explicit_settings().items()}

    def _explicit_settings(self) -> dict[str, Any]:
        """Return the settings that were given a value, in the order of the fields."""
        settings_with_values = {name: value for name, value in self if value is not None}
        return {name: value for name, value in settings_with_values.items() if name in self.model_fields_set}

    def based_on(self, parent: "Condition") -> "Condition":
        """Return this condition with its parent's settings wherever it gives none.

        A condition that silences the verifier, has cuts or lists sources does not inherit the parent's unnamed source.
        """
        inherited = parent._explicit_settings()
        # A debate's `feedback` is what its peers say, so it is inherited even beside new sources.
        replaces_unnamed_source = self.sources and not parent.agents
        if self.verifier == "silent" or self.cuts or replaces_unnamed_source:
            inherited = {name: value for name, value in inherited.items() if name not in SOURCE_FIELDS}
        merged = self.parse_nested(inherited | self._explicit_settings(), f"conditions: {self.name}: ")
        if merged.trace_control and not merged.cuts:
            raise ValueError(f"conditions: {self.name}: trace_control needs cuts, and '{parent.name}' has none.")
        return merged

    def all_templates(self) -> set[str]:
        """Return every text that it gives for any template, including those of its sources."""
        texts: set[str] = set()
        for settings in (self, *(self.sources or ())):
            for name in TEMPLATE_NAMES:
                texts.update(settings.own_templates(name))
        return texts

    @property
    def has_trace(self) -> bool:
        """Whether the model reasons once, and its belief is read at cuts of that reasoning."""
        return self.cuts is not None or self.thinking_share is not None

    @property
    def has_peers(self) -> bool:
        """Whether its feedback is what peers say, in a crowd or in a debate."""
        return super().has_peers or self.agents is not None

    @property
    def wording(self) -> str:
        """The study's setting from which it inherits templates: `prompts`, `paraphrase_1` or `paraphrase_2`."""
        return self.name if self.name in PARAPHRASES else "prompts"
