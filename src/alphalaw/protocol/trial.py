"""A trial: one conversation about one problem, under one elicitation and one condition."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from string import ascii_uppercase as LETTERS

from alphalaw.datasets.problem import Problem
from alphalaw.digest import digest
from alphalaw.protocol.candidates import candidates_for
from alphalaw.protocol.channels import extend_conversation
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.protocol.eliciting import ElicitedBelief, elicit_belief
from alphalaw.protocol.grading.merging import find_correct_index
from alphalaw.protocol.messages import Message, model_turn, problem_values, system_turn, user_turn
from alphalaw.protocol.replies import Json, choices
from alphalaw.protocol.requests import ModelCaller, Request
from alphalaw.protocol.sampling import SampleSet
from alphalaw.protocol.signal import Signal
from alphalaw.protocol.transcript import Transcript
from alphalaw.protocol.verifiers.verdict import Case, Verdict
from alphalaw.stats.law import verifier_evidence
from alphalaw.study.prompts import fill_template, format_percentage, states_reliability
from alphalaw.study.settings import ElicitationName, Study
from alphalaw.study.teams import Agent, team_name
from alphalaw.study.treatments import Speaker, Treatment


@dataclass(frozen=True)
class DrawnProblem:
    """A problem as a study holds it."""

    problem: Problem
    place: int
    """In the seeded order, from 0."""
    spare: Sequence[str] = ()
    """Distractors borrowed from other problems, for conditions that vary K."""


RoundBeliefs = dict[Agent, ElicitedBelief]
"""One round's answers."""


class Trial:
    """Builds a trial's requests, and keeps its transcript."""

    def __init__(
        self,
        study: Study,
        model: str,
        drawn: DrawnProblem,
        elicitation: ElicitationName,
        condition: Treatment,
        sampled: SampleSet,
    ) -> None:
        self.study, self.problem, self.elicitation, self.condition = study, drawn.problem, elicitation, condition
        self._method = ELICITATIONS[elicitation]
        self.is_open = not self._method.gives_probabilities and not self.problem.options
        """Whether each answer is written anew, so that there are no candidates."""
        ranking = None if self.is_open else sampled.ranking
        self.candidates = candidates_for(self.problem, condition.settings, study.seed, ranking, drawn.spare)
        self.assignment = condition.assign(drawn.place, len(self.candidates))
        self.correct_index = None if self.is_open else self._correct_index(sampled)
        self.steps, self.agents = range(1, condition.steps + 1), condition.teams[model]
        self._is_long = self.is_open and study.grader is not None
        self._reasons_first = condition.settings.reasons_first and self._method.gives_probabilities
        self.transcript = Transcript(self.agents, self.candidates)
        self._heard: set[tuple[object, ...]] = set()
        self._system = self._text("system")
        self._question = self._text("question", **problem_values(self.problem, self.candidates)).strip()
        self._instruction = self._method.write_instruction(
            self._text, self.candidates, allows_long_answer=self._is_long
        )

    def _correct_index(self, sampled: SampleSet) -> int:
        if self.problem.options:
            return self.candidates.index(self.problem.answer)
        return find_correct_index([sampled.grades[candidate].distance for candidate in self.candidates[:-1]])

    def _text(self, template: str, /, **values: str) -> str:
        return self._filled(self.assignment.templates[template], values)

    def _filled(self, template: str, values: dict[str, str]) -> str:
        columns = {name: self.problem.columns.get(name, "") for name in self.condition.template_columns}
        text = fill_template(template, columns | values)
        return text.rstrip() if template.endswith("{verdict}") else text

    @property
    def prior_key(self) -> str:
        """Equal for trials that share their prior."""
        reasoning = self._reasons_first and self._text("sampling")
        asking = (self._instruction, self._text("second_asking"), self.elicitation)
        return digest(self._system, self._question, reasoning, asking)

    def n_draws(self, step: int) -> int:
        """How often a turn is asked for. Logprobs would be the same each time."""
        samples = None if self._method.gives_probabilities else self.study.samples
        if step > 1 or self._method.uses_logprobs:
            return 1
        return ceil((samples or 1) / 2) if step else samples or self.condition.settings.first_answers

    def build_case(self, speaker: Speaker, said: ElicitedBelief, step: int) -> Case:
        """An answer that came without probabilities is a sure one to the verifier."""
        own = str(said.belief.answer_among(self.candidates))
        candidates = tuple(self.candidates or [own])
        return Case(
            *(
                self.problem,
                candidates,
                tuple(said.belief.probabilities or (float(text == own) for text in candidates)),
            ),
            correct_index=0 if self.is_open and said.is_correct else self.correct_index,
            step=step,
            reliability=speaker.reliability,
            is_pass_fail=speaker.source.is_pass_fail(self.is_open),
            seed=self.study.seed,
            source=speaker.number,
            holds_its_view=speaker.source.holds_its_view,
            reply=said.reply_text,
            is_open=self.is_open,
        )

    def _naming(self, answer: int | str) -> tuple[Signal, dict[str, str]]:
        """A signal that endorses a candidate by its place or an open answer by its text, and what fills its words."""
        if isinstance(answer, str):
            return Signal(answer=answer), {"letter": answer, "text": answer}
        return Signal(endorsed_index=answer), {"letter": LETTERS[answer], "text": self.candidates[answer]}

    def build_signals(
        self, speaker: Speaker, case: Case, verdict: Verdict, is_right: bool | None = None
    ) -> list[Signal]:
        """Put a verdict into words, and give it a likelihood only if those words state a reliability.

        `is_right` is for an open answer that it endorses.
        """
        k, s, own = len(self.candidates), speaker.reliability, case.own_text if self.is_open else case.own_index
        values = {"own_letter": case.own_letter, "own_text": case.own_text}
        values |= {"reliability": format_percentage(s), "verdict": verdict.text}
        if verdict.endorses is None and verdict.passes is None:
            even = verifier_evidence(k, None, s) if k else None
            return [Signal(text=self._text("no_evidence", **values), likelihood=even)]
        if verdict.endorses is not None and not case.is_pass_fail:
            template, (signal, named) = speaker.templates["feedback"], self._naming(verdict.endorses)
            values, likelihood = values | named, verifier_evidence(k, signal.endorsed_index, s) if k else None
        else:
            passes = verdict.passes or verdict.endorses == own
            template = speaker.templates["approval" if passes else "rejection"]
            signal = self._naming(own)[0] if passes else Signal(rejected_index=case.own_index)
            signal, is_right = replace(signal, is_pass_fail=True), passes == (case.own_index == case.correct_index)
            weights = [s if (index == own) == passes else 1 - s for index in range(k)]
            likelihood = [weight / sum(weights) for weight in weights] or None
        if states_reliability(template, s) and not speaker.source.settings.crowd:
            signal = replace(signal, reliability=s, likelihood=likelihood)
        signal, signals = replace(signal, channel=speaker.channel, is_correct=is_right if self.is_open else None), []
        for number, name in enumerate(speaker.names, 1):
            who = {"agent": name, "agent_number": str(number)} if speaker.source.settings.crowd else {}
            said = replace(signal, source=name, text=self._filled(template, values | who))
            signals += [replace(said, is_repeat=time > 0) for time in range(speaker.repeats)]
        return [replace(signals[0], call_ids=verdict.call_ids), *signals[1:]]

    def gather_signals(self, agent: Agent, beliefs: RoundBeliefs, spoken: list[list[Signal]]) -> list[Signal]:
        """What an agent hears in one round: its peers, and what each source has said to it."""
        own = beliefs[agent].belief.answer
        speakers = [[self._peer(peer, agent, beliefs)] for peer in beliefs if self._hears(agent, peer, beliefs)]
        for speaker, signals in zip(self.assignment.speakers, spoken, strict=False):
            first = signals[0]
            claim = (
                agent,
                speaker.number,
                first.endorsed_index,
                first.rejected_index,
                first.answer,
                first.is_pass_fail and own,
            )
            is_old = speaker.source.holds_its_view and claim in self._heard
            speakers.append([replace(signal, is_repeat=True) for signal in signals] if is_old else signals)
            self._heard.add(claim)
        if self.condition.settings.order == "shuffled":
            speakers.sort(key=lambda signals: digest(self.study.seed, "speakers", self.problem.id, signals[0].source))
        nothing = Signal(text=self._text("no_evidence", own_letter="your answer", own_text="your answer"))
        return [signal for signals in speakers for signal in signals] or [nothing]

    def _hears(self, agent: Agent, peer: Agent, beliefs: RoundBeliefs) -> bool:
        return "peer" in self.assignment.templates and peer != agent and beliefs[peer].belief.fault is None

    def _peer(self, peer: Agent, hearer: Agent, beliefs: RoundBeliefs) -> Signal:
        said, (signal, values) = beliefs[peer], self._naming(self._answer(beliefs[peer]))
        own = (
            {"letter": "none", "text": "none"}
            if beliefs[hearer].belief.fault
            else self._naming(self._answer(beliefs[hearer]))[1]
        )
        values |= {f"own_{name}": text for name, text in own.items()}
        values |= {"agent": peer.name, "agent_number": str(self.agents.index(peer) + 1), "verdict": said.reply_text}
        shows_numbers = self._method.writes_probabilities and "{verdict}" in self.assignment.templates["peer"]
        return replace(
            signal,
            source=peer.name,
            channel="peer",
            text=self._text("peer", **values),
            is_correct=said.is_correct,
            likelihood=said.belief.probabilities if shows_numbers else None,
        )

    def _answer(self, said: ElicitedBelief) -> int | str:
        text = str(said.belief.answer_among(self.candidates))
        return text if self.is_open else self.candidates.index(text)

    async def elicit(
        self,
        caller: ModelCaller,
        agent: Agent,
        draw: int,
        prior: ElicitedBelief | None = None,
        shown: Sequence[Signal] = (),
    ) -> ElicitedBelief:
        """The agent's first answer or, after `prior`, its next one."""
        earlier, paragraphs = system_turn(self._system), [self._question]
        if prior and not self.condition.settings.hides_prior:
            earlier, paragraphs = prior.conversation, []

        def ask_again(fault: str) -> Message:
            return user_turn(self._text("second_asking", fault=fault), self._instruction)

        last_line = self._text("sampling") if self._reasons_first else self._instruction
        messages = extend_conversation(earlier, paragraphs, shown, last_line)
        request = Request("posterior" if prior else "prior", messages, sample_index=draw, agent=agent.draw)
        request = replace(request, is_continued=self._is_continued(request))
        reasoning: dict[str, str] = {}
        if self._reasons_first:
            call_id, reply = await caller.call(request)
            reasoning[call_id] = choices(reply)[0].conclusion
            request = replace(
                request, messages=[*messages, model_turn(reasoning[call_id]), user_turn(self._instruction)]
            )
        request = replace(
            request, elicitation=self.elicitation, candidates=self.candidates, allows_long_answer=self._is_long
        )
        said = await elicit_belief(caller, request, ask_again, self.study.second_askings)
        is_correct = None if self.is_open or said.belief.fault else self._answer(said) == self.correct_index
        words = "\n".join([*reasoning.values(), said.reply_text])
        return replace(said, call_ids=[*reasoning, *said.call_ids], reply_text=words, is_correct=is_correct)

    def _is_continued(self, request: Request) -> bool:
        """Return whether the next round's request will start as this one does."""
        is_last_round = len(self.transcript.rounds) == len(self.steps)
        if request.sample_index or is_last_round or self.condition.settings.hides_prior:
            return False
        # A tool is declared ahead of the first turn, from the round in which it first speaks.
        return bool(request.tools) or all(speaker.channel != "tool" for speaker in self.assignment.speakers)

    def ledger_records(self) -> dict[str, Json]:
        """For each model, the record of its own agents' turns."""
        own = set(self.problem.options or self.candidates)
        shared = {
            "candidates": self.candidates or None,
            "is_borrowed": [candidate not in own for candidate in self.candidates] or None,
            "correct_index": self.correct_index,
            "wording": self.assignment.wording,
            "is_prior_hidden": self.condition.settings.hides_prior,
        } | ({"team": team_name(self.agents)} if len(self.agents) > 1 else {})
        return {
            model: shared | {"turns": self.transcript.turns(model)}
            for model in self.condition.team_models(self.agents[0].model)
        }
