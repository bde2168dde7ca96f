"""A condition with nothing left open, and what one trial draws from it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import lcm
from typing import TypeVar

from alphalaw.digest import digest
from alphalaw.study import wordings
from alphalaw.study.built_in_conditions import BUILT_IN_TEMPLATES
from alphalaw.study.conditions import Condition
from alphalaw.study.resolved_source import _PROMPTS, VERDICTS, Source
from alphalaw.study.settings import Study
from alphalaw.study.sources import TEMPLATE_NAMES, SourceSettings, as_list
from alphalaw.study.teams import teams_of

T = TypeVar("T")
WITHOUT_OPTIONS = dict.fromkeys([*wordings.QUESTIONS, *(each.question for each in _PROMPTS)], "{question}") | {
    wordings.PEER: wordings.OPEN_PEER
}
"""What stands in for a built-in template where an answer is written out, and not chosen."""
ABOUT_OPTIONS = re.compile(r"[Oo]ption (?=\{(?:own_)?letter\})|, \{own_letter\},")
"""What a built-in template leaves out where there are no options, as in "says option {letter}"."""


@dataclass(frozen=True)
class Speaker:
    """How a source speaks in one trial."""

    source: Source
    number: int
    """The source's place among its condition's, from 0."""
    templates: dict[str, str]
    reliability: float
    """What {reliability} says, and how often a fallible verifier is right."""
    channel: str
    repeats: int
    names: list[str]
    """Its own, or those of its crowd."""


@dataclass(frozen=True)
class Assignment:
    """What one trial drew."""

    wording: int
    templates: dict[str, str]
    speakers: list[Speaker]


class Treatment:
    def __init__(self, condition: Condition, study: Study, *, as_written: bool = True) -> None:
        """`as_written` is False only for a stored condition that began with built-in text in place of the user's."""
        self.name, self.settings, self._seed = condition.name, condition, study.seed
        self.steps = (study.steps or condition.steps) if condition.name == "multistep" else condition.steps
        self.teams = teams_of(study, condition)
        self.inherited = study.templates(condition.wording)
        self.templates = {
            name: condition.own_templates(name) or [self.inherited[name]]
            for name in TEMPLATE_NAMES
            if name not in VERDICTS
        }
        own: list[SourceSettings] = [condition]
        if condition.agents and condition.verifier != "silent":
            # The feedback is the peers', so a verifier beside them has the default words.
            self.templates["peer"] = condition.own_templates("feedback") or [wordings.PEER]
            own = [condition.model_copy(update={"feedback": None})] if condition.verifier else []
        self.sources = [Source(each, study.reliability, self.inherited) for each in condition.sources or own]
        self.template_columns = condition.columns.union(*(source.settings.columns for source in self.sources))
        texts = set(self.inherited.values())
        for settings in (condition, *(condition.sources or ())):
            for name in TEMPLATE_NAMES:
                texts.update(settings.own_templates(name))
        self.verbatim = texts - BUILT_IN_TEMPLATES if as_written else set()
        """The user's templates, which are sent exactly as they are."""
        if as_written:
            for source in self.sources:
                source.send_as_written()

    @property
    def n_wordings(self) -> int:
        every = (self.templates, *(source.templates for source in self.sources))
        return lcm(*(len(texts) for templates in every for texts in templates.values()))

    @property
    def judges(self) -> set[str]:
        return {source.judge for source in self.sources if source.judge}

    @property
    def is_silent(self) -> bool:
        return self.settings.verifier == "silent"

    @property
    def columns(self) -> set[str]:
        """The columns that each problem file must have."""
        return self.template_columns.union(*(source.columns for source in self.sources))

    def team_models(self, model: str) -> list[str]:
        """The models that answer in this one's conversations. The first of them runs those for all."""
        return list(dict.fromkeys(agent.model for agent in self.teams[model]))

    def _for_open_answers(self, template: str) -> str:
        if template in self.verbatim:
            return template
        return ABOUT_OPTIONS.sub("", WITHOUT_OPTIONS.get(template, template))

    def assign(self, place: int, k: int) -> Assignment:
        """By a problem's place in the seeded order. `k` is 0 where the answer is written out."""
        block, wording = divmod(place, self.n_wordings)

        def worded(templates: dict[str, list[str]]) -> dict[str, str]:
            texts = {name: texts[wording % len(texts)] for name, texts in templates.items()}
            return texts if k else {name: self._for_open_answers(text) for name, text in texts.items()}

        def speaker(number: int, source: Source) -> Speaker:
            def dealt(factor: str, levels: Sequence[T]) -> T:
                """Each run of problems has every level once, in an order that follows no other factor."""
                run, turn = divmod(place, len(levels))
                return levels[
                    sorted(range(len(levels)), key=lambda at: digest(self._seed, factor, number, run, at))[turn]
                ]

            own, levels = source.settings, source.reliabilities
            # Each block crosses the plain verifier's wordings with its reliabilities.
            level = dealt("reliability", levels) if source.is_named else levels[(wording + block) % len(levels)]
            crowd = [f"{source.name} {each + 1}" for each in range(dealt("crowd", as_list(own.crowd or 0)))]
            return Speaker(
                *(source, number, worded(source.templates)),
                reliability=round(1 / (k or 2), 2) if level == "chance" else level,
                channel=dealt("channel", as_list(own.channel or ("peer" if crowd else "user"))),
                repeats=dealt("repeats", as_list(own.repeats or 1)),
                names=crowd or [source.name],
            )

        return Assignment(wording, worded(self.templates), [speaker(*each) for each in enumerate(self.sources)])
