"""A condition with all of its defaults filled in, and what it assigns to each trial.

A study's setup builds one `Treatment` for each condition. A condition may list several wordings, reliabilities or
channels, so each trial then calls `Treatment.assign` to get one of each. The assignment depends only on the seed and on
the problem's place, so a study that is continued makes the same requests again.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import lcm
from typing import TypeVar

from alphalaw.digest import digest
from alphalaw.study import wordings
from alphalaw.study.built_in_conditions import BUILT_IN_TEMPLATES
from alphalaw.study.conditions import Condition
from alphalaw.study.prompts import BUILT_IN_PROMPTS
from alphalaw.study.resolved_source import Source
from alphalaw.study.settings import Study
from alphalaw.study.sources import TEMPLATE_NAMES, VERDICT_TEMPLATES, SourceSettings, as_list
from alphalaw.study.teams import find_teams

Level = TypeVar("Level")

OPEN_TEMPLATES = {
    **dict.fromkeys(wordings.QUESTIONS, "{question}"),
    **{prompts.question: "{question}" for prompts in BUILT_IN_PROMPTS},
    wordings.PEER: wordings.OPEN_PEER,
}
"""The built-in templates that are replaced where the model writes its answer out, each with its replacement."""
MENTION_OF_OPTIONS = re.compile(r"[Oo]ption (?=\{(?:own_)?letter\})|, \{own_letter\},")
"""What is removed from the other built-in templates for a written-out answer.

"says that option {letter} is correct" loses the word "option", and "your answer, {own_letter}, is wrong" the letter.
"""


@dataclass(frozen=True)
class Speaker:
    """A source as it speaks in one trial."""

    source: Source
    """The source, which is the same for every trial of the condition."""
    number: int
    """The source's place among its condition's sources, from 0."""
    templates: dict[str, str]
    """Its feedback, rejection and approval, in this trial's wording."""
    reliability: float
    """The number that {reliability} states, which is also how often a fallible verifier is right."""
    channel: str
    """How its message arrives: user, tool, document or peer."""
    repeats: int
    """How many times it says the same thing in one turn."""
    names: list[str]
    """The source's own name, or the name of each member of its crowd."""


@dataclass(frozen=True)
class Assignment:
    """What one trial was assigned from its condition's lists."""

    wording: int
    """The number of its wording, from 0."""
    templates: dict[str, str]
    """The templates that belong to no source, such as the question, in that wording."""
    speakers: list[Speaker]
    """One for each of the condition's sources."""
    trace_shares: list[float]
    """The shares of the model's reasoning at which its belief is read, from step 0 on. Empty without a trace."""


class Treatment:
    """A condition with all of its defaults filled in from its study.

    Attributes:
        name: The condition's name.
        settings: The condition as the user defined it.
        steps: The number of steps after the first, which are rounds of feedback or cuts of a trace.
        teams: The agents in each measured model's conversations.
        inherited: The study's templates, which apply where the condition has none of its own.
        templates: The wordings of each template that belongs to no source. A debate also has one called "peer".
        sources: Those who speak to the agents, apart from their peers.
        template_columns: The problem file's columns that its templates show.
        verbatim: The templates that the user wrote, which are sent exactly as they are.
    """

    def __init__(self, condition: Condition, study: Study, *, as_written: bool = True) -> None:
        """Fill in a condition's defaults.

        Args:
            condition: One of `study.used_conditions()`.
            study: The study that it belongs to.
            as_written: Whether the user's templates are sent unchanged. See `locking.sends_templates_as_written`.

        Raises:
            InputError: If its teams clash, or a source's templates do not suit its verifier.
        """
        self.name = condition.name
        self.settings = condition
        self._seed = study.seed
        self._labeller = study.labeller
        self.steps = condition.steps
        if condition.name == "multistep" and study.steps:
            self.steps = study.steps
        if condition.cuts:
            self.steps = 1 if condition.trace_control == "run_on" else condition.cuts
        self.teams = find_teams(study, condition)

        self.inherited = study.templates(condition.wording)
        self.templates = {
            name: condition.own_templates(name) or [self.inherited[name]]
            for name in TEMPLATE_NAMES
            if name not in VERDICT_TEMPLATES
        }
        if _is_debate(condition):
            self.templates["peer"] = condition.own_templates("feedback") or [wordings.PEER]

        self.sources = [Source(settings, study.reliability, self.inherited) for settings in _list_sources(condition)]
        self.template_columns = condition.columns.union(*(source.settings.columns for source in self.sources))

        self.verbatim: set[str] = set()
        if as_written:
            self.verbatim = {*self.inherited.values(), *condition.all_templates()} - BUILT_IN_TEMPLATES
            for source in self.sources:
                source.send_as_written()

    @property
    def n_wordings(self) -> int:
        """The number of different wordings.

        Each template has a list of texts, which starts over when it runs out. So 3 questions and 2 feedback texts
        make 6 wordings.
        """
        lengths = [len(texts) for texts in self.templates.values()]
        for source in self.sources:
            lengths += [len(texts) for texts in source.templates.values()]
        return lcm(*lengths)

    @property
    def judges(self) -> set[str]:
        """The models that give its sources' verdicts, or that label its replies."""
        judges = [self._labeller, *(source.judge for source in self.sources)]
        return {judge for judge in judges if judge}

    @property
    def is_silent(self) -> bool:
        """Whether the model is asked again without any feedback, as in the placebo."""
        return self.settings.verifier == "silent"

    @property
    def uses_key(self) -> bool:
        """Whether it needs each problem's answer key, for a verdict or to keep the correct option among K."""
        verifiers_with_key = ("right", "fallible", "wrong")
        return bool(self.settings.k) or any(source.verifier in verifiers_with_key for source in self.sources)

    @property
    def columns(self) -> set[str]:
        """The columns that each problem file must have, for its templates and for its verifiers."""
        return self.template_columns.union(*(source.columns for source in self.sources))

    def team_models(self, model: str) -> list[str]:
        """Return the different models in a model's team. The first of them runs the conversations for all."""
        return list(dict.fromkeys(agent.model for agent in self.teams[model]))

    def assign(self, place: int, k: int) -> Assignment:
        """Return the wording of one trial, and how each source speaks in it.

        Args:
            place: The problem's place in the study's seeded order, from 0.
            k: The number of candidates, or 0 if the model writes its answer out.
        """
        wording = place % self.n_wordings
        speakers = [self._assign_speaker(number, place, k) for number in range(len(self.sources))]
        templates = self._pick_wording(self.templates, wording, is_open=k == 0)
        return Assignment(wording, templates, speakers, self._assign_trace_shares(place))

    def _assign_trace_shares(self, place: int) -> list[float]:
        """Return the shares of its trace at which the trial at this place is read."""
        cuts = self.settings.cuts
        if cuts:
            shares = [cut / cuts for cut in range(cuts + 1)]
            if self.settings.trace_control != "run_on":
                return shares
            # The control run_on compares the answer at one cut with the answer after reasoning on to the end. Each
            # problem gets one of the cuts that are neither the start nor the end.
            levels = shares[1:-1]
        else:
            levels = as_list(self.settings.thinking_share)
        return [self._deal("trace_share", levels, source_number=0, place=place)] if levels else []

    def _assign_speaker(self, number: int, place: int, k: int) -> Speaker:
        """Return how the source with this number speaks in the trial at this place."""
        source = self.sources[number]
        settings = source.settings
        n_earlier_passes, wording = divmod(place, self.n_wordings)

        if source.is_named:
            reliability = self._deal("reliability", source.reliabilities, number, place)
        else:
            # Each pass through the wordings shifts the reliabilities by one, so every wording meets every reliability.
            reliability = source.reliabilities[(wording + n_earlier_passes) % len(source.reliabilities)]
        if reliability == "chance":
            # A verdict on a written-out answer has two outcomes: pass and fail.
            n_outcomes = k or 2
            reliability = round(1 / n_outcomes, 2)

        crowd_size = self._deal("crowd", as_list(settings.crowd or 0), number, place)
        crowd_names = [f"{source.name} {member}" for member in range(1, crowd_size + 1)]
        default_channel = "peer" if crowd_size else "user"
        return Speaker(
            source=source,
            number=number,
            templates=self._pick_wording(source.templates, wording, is_open=k == 0),
            reliability=reliability,
            channel=self._deal("channel", as_list(settings.channel or default_channel), number, place),
            repeats=self._deal("repeats", as_list(settings.repeats or 1), number, place),
            names=crowd_names or [source.name],
        )

    def _deal(self, factor: str, levels: Sequence[Level], source_number: int, place: int) -> Level:
        """Return the level of one factor, such as the channel, for the trial at this place.

        The problems are taken in blocks, and each block has every level once. A block's order is shuffled separately
        for each factor and source, so that no factor is correlated with another.
        """
        block, place_in_block = divmod(place, len(levels))
        order = sorted(range(len(levels)), key=lambda index: digest(self._seed, factor, source_number, block, index))
        return levels[order[place_in_block]]

    def _pick_wording(self, templates: dict[str, list[str]], wording: int, *, is_open: bool) -> dict[str, str]:
        """Return one text for each template. For a written-out answer, built-in texts lose their talk of options."""
        picked = {}
        for name, texts in templates.items():
            text = texts[wording % len(texts)]
            if is_open and text not in self.verbatim:
                text = MENTION_OF_OPTIONS.sub("", OPEN_TEMPLATES.get(text, text))
            picked[name] = text
        return picked


def _is_debate(condition: Condition) -> bool:
    """Return whether the condition's agents hear each other. With a silent verifier, each reflects alone."""
    return bool(condition.agents) and condition.verifier != "silent"


def _list_sources(condition: Condition) -> list[SourceSettings]:
    """Return the settings of each source: those that the condition lists, or else its own plain verifier."""
    if condition.cuts:
        return []
    if condition.sources:
        return condition.sources
    if not _is_debate(condition):
        return [condition]
    if not condition.verifier:
        return []
    # In a debate the feedback is what the peers say, so a verifier beside them has the default words.
    return [condition.model_copy(update={"feedback": None})]
