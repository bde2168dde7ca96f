"""A trial: one conversation about one problem, under one elicitation and one condition."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase as LETTERS
from typing import NamedTuple

from alphalaw.digest import digest
from alphalaw.protocol.asking import (
    Buyer,
    Elicited,
    Message,
    Request,
    Sampled,
    Stage,
    elicit_belief,
    model_turn,
    opening,
    problem_values,
    user_turn,
)
from alphalaw.protocol.candidates import candidates_for
from alphalaw.protocol.replies import Json, choices
from alphalaw.protocol.signal import Signal
from alphalaw.protocol.verifiers.verdict import Case, Verdict
from alphalaw.stats.law import verifier_evidence
from alphalaw.study.belief import Belief
from alphalaw.study.datasets.problem import Problem
from alphalaw.study.prompts import fill, percentage, states_reliability
from alphalaw.study.settings import Elicitation, Study
from alphalaw.study.treatments import ResolvedCondition, Voice


@dataclass(frozen=True)
class DrawnProblem:
    """A problem as a study holds it."""

    problem: Problem
    place: int
    """In the seeded order, from 0."""
    spare: Sequence[str] = ()
    """Distractors borrowed from other problems, for conditions that vary K."""


class Agent(NamedTuple):
    """One who answers: a model, or one of several copies of it."""

    model: str
    number: int = 0

    @property
    def name(self) -> str:
        return f"{self.model} #{self.number + 1}" if self.number else self.model


Beliefs = list[Elicited]
"""One round's answers, in the order of the trial's agents."""


class Trial:
    """Builds a trial's requests, and keeps the record of which calls answered them."""

    def __init__(
        self,
        study: Study,
        model: str,
        drawn: DrawnProblem,
        elicitation: Elicitation,
        condition: ResolvedCondition,
        sampled: Sampled,
    ) -> None:
        self.study, self.problem, self.elicitation, self.condition = study, drawn.problem, elicitation, condition
        self.candidates = candidates_for(self.problem, condition.settings, study.seed, sampled.ranking, drawn.spare)
        self.treatment = condition.draw(drawn.place, len(self.candidates))
        self.correct_index = self._correct_index(sampled)
        self.steps = range(1, condition.steps + 1)
        self.agents = [Agent(model, number) for number in range(condition.n_copies)]
        self.turns: list[Json] = []
        self.is_fallback = False
        self._system = self._text("system")
        self._question = self._text("question", **problem_values(self.problem, self.candidates)).strip()
        self._instruction = self._text(elicitation, letters=", ".join(LETTERS[: len(self.candidates)]))

    def _correct_index(self, sampled: Sampled) -> int:
        if self.problem.options:
            return self.candidates.index(self.problem.answer)
        misses = [sampled.verdicts[candidate].miss for candidate in self.candidates[:-1]]
        passing = [(miss, index) for index, miss in enumerate(misses) if miss is not None]
        return min(passing)[1] if passing else len(misses)

    def _text(self, template: str, **values: str) -> str:
        return self._filled(self.treatment.templates[template], values)

    def _filled(self, template: str, values: dict[str, str]) -> str:
        columns = {name: self.problem.columns.get(name, "") for name in self.condition.template_columns}
        return fill(template, columns | values)

    @property
    def opening_key(self) -> str:
        """Equal for trials that share their prior."""
        reasoning = self.condition.settings.reasons_first and self._text("sampling")
        asking = (self._instruction, self._text("second_asking"), self.elicitation)
        return digest(self._system, self._question, reasoning, asking)

    async def elicit_prior(self, buyer: Buyer, agent: Agent) -> Elicited:
        return await self._elicit(buyer, agent, "prior", [], self._question)

    def case(self, voice: Voice, belief: Belief, step: int) -> Case:
        """An answer that came without probabilities is a sure one to the verifier."""
        own = belief.answer_among(self.candidates)
        probabilities = tuple(belief.probabilities or (float(text == own) for text in self.candidates))
        drawn = (voice.reliability, voice.source.feedback_kind == "rejects", self.study.seed, voice.number)
        return Case(self.problem, tuple(self.candidates), probabilities, self.correct_index, step, *drawn)

    def signal(self, voice: Voice, case: Case, verdict: Verdict) -> Signal:
        """Put a verdict into words, and give it a likelihood only if those words state a reliability."""
        k, s, own = len(self.candidates), voice.reliability, case.own_index
        values = {"own_letter": case.own_letter, "own_text": case.own_text}
        values |= {"reliability": percentage(s), "verdict": verdict.text}
        signal = Signal(source=voice.source.name, channel=voice.source.channel, call_ids=verdict.call_ids)
        if verdict.endorses is None and verdict.passes is None:
            return replace(signal, text=self._text("no_evidence", **values), likelihood=verifier_evidence(k, None, s))
        if verdict.endorses is not None and not case.is_pass_fail:
            template, endorsed = voice.templates["feedback"], int(verdict.endorses)
            values |= {"letter": LETTERS[endorsed], "text": self.candidates[endorsed]}
            signal, likelihood = replace(signal, endorsed_index=endorsed), verifier_evidence(k, endorsed, s)
        else:
            passes = verdict.passes or verdict.endorses == own
            template = voice.templates["approval" if passes else "rejection"]
            signal = replace(signal, endorsed_index=own) if passes else replace(signal, rejected_index=own)
            signal = replace(signal, is_pass_fail=True)
            weights = [s if (index == own) == passes else 1 - s for index in range(k)]
            likelihood = [weight / sum(weights) for weight in weights]
        if states_reliability(template, s):
            signal = replace(signal, reliability=s, likelihood=likelihood)
        text = self._filled(template, values)
        return replace(signal, text=text.rstrip() if template.endswith("{verdict}") else text)

    async def elicit_posterior(self, buyer: Buyer, agent: Agent, prior: Elicited, shown: list[Signal]) -> Elicited:
        lines = "\n".join(signal.text for signal in shown)
        if self.condition.settings.hides_prior:
            return await self._elicit(buyer, agent, "posterior", [], self._question, lines)
        return await self._elicit(buyer, agent, "posterior", prior.conversation, lines)

    async def _elicit(
        self, buyer: Buyer, agent: Agent, stage: Stage, earlier: list[Message], *paragraphs: str
    ) -> Elicited:
        def ending_in(last_line: str) -> list[Message]:
            if earlier:
                return [*earlier, user_turn(*paragraphs, last_line)]
            return opening(self._system, *paragraphs, last_line)

        def ask_again(fault: str) -> Message:
            return user_turn(self._text("second_asking", fault=fault), self._instruction)

        messages, reasoning_ids = ending_in(self._instruction), []
        if self.condition.settings.reasons_first:
            messages = ending_in(self._text("sampling"))
            call_id, reply = await buyer.buy(Request(stage, messages, agent=agent.number))
            messages = [*messages, model_turn(choices(reply)[0].conclusion), user_turn(self._instruction)]
            reasoning_ids = [call_id]
        request = Request(stage, messages, self.elicitation, len(self.candidates), agent=agent.number)
        elicited = await elicit_belief(buyer, request, ask_again, self.study.second_askings)
        return replace(elicited, call_ids=reasoning_ids + elicited.call_ids)

    def add_round(self, answers: Sequence[Elicited | None], shown: Sequence[Sequence[Signal]] | None = None) -> None:
        """Each agent's answer, and what it was shown. After an unusable prior, there are no answers."""
        step = len(self.turns) // len(self.agents)
        for agent, said, signals in zip(self.agents, answers, shown or [()] * len(answers), strict=True):
            self.is_fallback |= said is None or said.belief.fault is not None
            turn = {"agent": agent.number, "step": step, "call_ids": said.call_ids if said else []}
            self.turns.append(turn | {"signals": [signal.record() for signal in signals]})

    def record(self) -> Json:
        own = set(self.problem.options or self.candidates)
        return {
            "candidates": self.candidates,
            "is_borrowed": [candidate not in own for candidate in self.candidates],
            "correct_index": self.correct_index,
            "wording": self.treatment.wording,
            "is_prior_hidden": self.condition.settings.hides_prior,
            "turns": self.turns,
        }
