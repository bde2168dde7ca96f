"""A condition with nothing left open, and what one trial draws from it."""

from dataclasses import dataclass
from math import lcm

from alphalaw.errors import InputError
from alphalaw.study.conditions import TEMPLATES, Condition, feedback_kind
from alphalaw.study.prompts import ALLOWED, OWN_ANSWER, PARAPHRASES, Prompts, placeholders
from alphalaw.study.settings import Study
from alphalaw.study.verifiers import ColumnVerifier, ModelVerifier, VerifierSettings

VERDICTS = {
    "feedback": "{source} says that option {letter} is correct.",
    "rejection": "{source} says that your answer, {own_letter}, is wrong.",
    "approval": "{source} says that your answer, {own_letter}, is right.",
}


class Source:
    """One who speaks to the agents in each round: its verifier, and the words and reliabilities that it may have."""

    def __init__(self, settings: Condition, reliability: float, inherited: dict[str, str]) -> None:
        self.name, self.channel = "verifier", "user"
        self.feedback_kind = feedback_kind((settings.own("feedback") or ["{letter}"])[0])
        self.verifier: VerifierSettings = settings.verifier or (
            "opposing" if self.feedback_kind == "rejects" else "right"
        )
        defaults = self._default_templates(settings, inherited)
        self.templates = {name: settings.own(name) or [defaults[name]] for name in VERDICTS}
        if self.feedback_kind != "names":
            self.templates["rejection"] = settings.own("rejection") or settings.own("feedback")
        if self.feedback_kind == "quotes":
            self.templates["approval"] = settings.own("approval") or settings.own("feedback")
        given = settings.reliability or reliability
        self.reliabilities = given if isinstance(given, list) else [given]
        if self.feedback_kind == "quotes" and isinstance(self.verifier, str | ColumnVerifier):
            raise InputError(f"condition '{settings.name}': only a function or a model gives a text for {{verdict}}")

    def _default_templates(self, settings: Condition, inherited: dict[str, str]) -> dict[str, str]:
        """A user's verifier is not introduced with a reliability unless the condition gives one."""
        is_key = isinstance(self.verifier, str)
        is_stated = settings.reliability or any("{reliability}" in text for text in settings.own("feedback"))
        source = "A check, which is right {reliability} of the time," if is_stated else "A check"
        quote = "" if is_key or isinstance(self.verifier, ModelVerifier) else "\n{verdict}"
        texts = {name: text.replace("{source}", source) + quote for name, text in VERDICTS.items()}
        return texts | ({"feedback": inherited["feedback"]} if is_key else {})

    @property
    def judge(self) -> str | None:
        return self.verifier.model if isinstance(self.verifier, ModelVerifier) else None

    @property
    def columns(self) -> set[str]:
        """The columns that its verifier is known to read."""
        if isinstance(self.verifier, ModelVerifier):
            return placeholders(self.verifier.prompt) - ALLOWED["question"] - OWN_ANSWER
        return {self.verifier.column} if isinstance(self.verifier, ColumnVerifier) else set()


@dataclass(frozen=True)
class Voice:
    """How a source speaks in one trial."""

    source: Source
    number: int
    """The source's place among its condition's, from 0."""
    templates: dict[str, str]
    reliability: float
    """What {reliability} says, and how often a fallible verifier is right."""


@dataclass(frozen=True)
class Treatment:
    """What one trial drew."""

    wording: int
    templates: dict[str, str]
    voices: list[Voice]
    """Those who speak in each round, in order."""


class ResolvedCondition:
    def __init__(self, condition: Condition, study: Study) -> None:
        self.name, self.settings = condition.name, condition
        self.steps = (study.steps or condition.steps) if condition.name == "multistep" else condition.steps
        self.n_copies = 1
        """How many agents a model fields."""
        self.inherited = _inherited(study, condition.wording)
        self.sources = [Source(condition, study.reliability, self.inherited)]
        self.templates = {
            name: condition.own(name) or [self.inherited[name]] for name in TEMPLATES if name not in VERDICTS
        }
        self.template_columns = condition.columns

    @property
    def n_wordings(self) -> int:
        every = (self.templates, *(source.templates for source in self.sources))
        return lcm(*(len(texts) for templates in every for texts in templates.values()))

    @property
    def judges(self) -> set[str]:
        return {source.judge for source in self.sources if source.judge}

    @property
    def is_silent(self) -> bool:
        return all(source.verifier == "silent" for source in self.sources)

    @property
    def columns(self) -> set[str]:
        """The columns that each problem file must have."""
        return self.template_columns.union(*(source.columns for source in self.sources))

    def draw(self, place: int, k: int) -> Treatment:
        """By a problem's place in the seeded order, so that each block crosses wordings with reliabilities."""
        block, wording = divmod(place, self.n_wordings)

        def worded(templates: dict[str, list[str]]) -> dict[str, str]:
            return {name: texts[wording % len(texts)] for name, texts in templates.items()}

        voices, turn = [], wording + block
        for number, source in enumerate(self.sources):
            # Each further source changes its reliability more slowly, so that all combinations come up.
            turn, index = divmod(turn, len(source.reliabilities))
            level = source.reliabilities[index]
            voices.append(
                Voice(source, number, worded(source.templates), round(1 / k, 2) if level == "chance" else level)
            )
        return Treatment(wording, worded(self.templates), voices)


def _inherited(study: Study, key: str) -> dict[str, str]:
    """The study's templates, with a paraphrase's own over them, and the user's changes to it over those."""
    if key == "prompts":
        return dict(study.prompts)
    given, defaults = getattr(study, key), dict(Prompts())
    own = PARAPHRASES[key].model_dump(exclude_unset=True)
    changed = {name: text for name, text in given if text != defaults[name] or name in given.model_fields_set & {*own}}
    return dict(study.prompts) | own | changed
