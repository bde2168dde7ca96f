"""A trial: one conversation about one problem, under one elicitation and one condition.

The conversation loop drives a `Trial`. It calls `elicit` for each agent's prior. Then, in each round, it calls
`build_case` for each source's verifier, `build_signals` with the verdict, `gather_signals`, and `elicit` again. At the
end it stores `ledger_records`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from math import ceil

from alphalaw.datasets.problem import Problem
from alphalaw.digest import digest
from alphalaw.protocol.candidates import candidates_for
from alphalaw.protocol.channels import extend_conversation
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.protocol.eliciting import ElicitedBelief, elicit_belief
from alphalaw.protocol.feedback import FeedbackWriter
from alphalaw.protocol.grading.dollar_sign import with_dollar_sign_if_it_matters
from alphalaw.protocol.grading.merging import find_correct_index
from alphalaw.protocol.messages import Message, model_turn, problem_values, system_turn, user_turn
from alphalaw.protocol.replies import Json, choices
from alphalaw.protocol.requests import ModelCaller, Request
from alphalaw.protocol.sampling import SampleSet
from alphalaw.protocol.signal import Signal
from alphalaw.protocol.transcript import Transcript
from alphalaw.protocol.trial_prompts import TrialPrompts
from alphalaw.protocol.verifiers.verdict import Case, Verdict
from alphalaw.study.belief import Belief
from alphalaw.study.settings import AnyElicitationName, Study
from alphalaw.study.teams import Agent, team_name
from alphalaw.study.treatments import Speaker, Treatment

RoundBeliefs = dict[Agent, ElicitedBelief]
"""Each agent's answer in one round."""


@dataclass(frozen=True)
class DrawnProblem:
    """A problem that has been drawn from its dataset for a study."""

    problem: Problem
    """The problem itself."""
    place: int
    """Its position in the study's seeded order, from 0. It decides the wording and the reliability that it gets."""
    spare: Sequence[str] = ()
    """Distractors borrowed from other problems, for conditions that vary K."""


class Trial:
    """Builds the requests and the signals of one conversation, and keeps its transcript.

    Args:
        study: The study's settings.
        model: The model whose cell this is. The condition may give it a team.
        drawn: The problem.
        elicitation: How beliefs are asked for.
        condition: The condition, with its defaults filled in.
        samples: The samples that supply the candidates of an open problem.

    Raises:
        NotApplicable: If the problem cannot be run under this condition.
    """

    def __init__(
        self,
        study: Study,
        model: str,
        drawn: DrawnProblem,
        elicitation: AnyElicitationName,
        condition: Treatment,
        samples: SampleSet,
    ) -> None:
        self.study = study
        self.problem = drawn.problem
        self.place = drawn.place
        self.samples = samples
        self.elicitation = elicitation
        self.condition = condition
        self.agents = condition.teams[model]
        self.steps = range(1, condition.steps + 1)
        """The steps that follow feedback."""
        self._elicitation_method = ELICITATIONS[elicitation]

        self.is_open = not self._elicitation_method.gives_probabilities and not self.problem.options
        """Whether each answer is written out anew, so that there are no candidates."""
        sampled_answers = None if self.is_open else samples.ranking
        self.candidates = candidates_for(self.problem, condition.settings, study.seed, sampled_answers, drawn.spare)
        self.correct_index = self._find_correct_index(samples)
        self.assignment = condition.assign(drawn.place, len(self.candidates))
        """The wording that this trial uses, and each source's reliability and channel."""
        self.transcript = Transcript(self.agents, self.candidates)

        self._allows_long_answer = self.is_open and study.grader is not None
        # A request for an answer already asks for reasoning, so only probabilities need a separate call for it.
        self._reasons_first = condition.settings.reasons_first and self._elicitation_method.gives_probabilities
        columns = {name: self.problem.columns.get(name, "") for name in condition.template_columns}
        self._prompts = TrialPrompts(self.assignment.templates, columns)
        self._system = self._prompts.render("system")
        self._question = self._prompts.render("question", **problem_values(self.problem, self.candidates)).strip()
        self._instruction = self._elicitation_method.write_instruction(
            self._prompts.render, self.candidates, allows_long_answer=self._allows_long_answer
        )
        self._feedback = FeedbackWriter(
            self._prompts, self.candidates, writes_probabilities=self._elicitation_method.writes_probabilities
        )

    def _find_correct_index(self, samples: SampleSet) -> int | None:
        if self.is_open:
            return None
        if self.problem.options:
            return self.candidates.index(self.problem.answer) if self.problem.answer else None
        # The last candidate is "none of these".
        return find_correct_index([samples.grades[candidate].distance for candidate in self.candidates[:-1]])

    @property
    def prior_key(self) -> str:
        """A hash that is equal for trials that ask for the prior in the same words, and so can share it."""
        reasoning_instruction = self._prompts.render("sampling") if self._reasons_first else None
        retry = self._prompts.render("second_asking")
        return digest(self._system, self._question, reasoning_instruction, self._instruction, retry, self.elicitation)

    @property
    def can_go_on(self) -> bool:
        """Whether the first answers allow the later steps, which need a belief to give feedback on."""
        return not self.transcript.has_broken_off

    def n_draws(self, step: int) -> int:
        """Return how many replies are drawn for each agent's turn at a step.

        Where answers come without probabilities, `samples` draws estimate the prior, and half as many the first
        posterior. Later steps have one draw, and so do token probabilities, which would be the same in each.
        """
        if step > 1 or self._elicitation_method.uses_logprobs:
            return 1
        n_samples = None if self._elicitation_method.gives_probabilities else self.study.samples
        if step == 0:
            # `first_answers` is the condition's own number of draws for the prior.
            return n_samples or self.condition.settings.first_answers
        return ceil(n_samples / 2) if n_samples else 1

    async def elicit(
        self,
        caller: ModelCaller,
        agent: Agent,
        draw: int,
        prior: ElicitedBelief | None = None,
        shown: Sequence[Signal] = (),
    ) -> ElicitedBelief:
        """Ask an agent for its first belief or, after `prior`, for its next one.

        Args:
            caller: Gets the replies of the agent's model.
            agent: Who is asked.
            draw: Which of the turn's draws this is, from 0.
            prior: The agent's turn before this one, if there was one.
            shown: What it is told before it answers.

        Returns:
            The belief. It is graded where there are candidates, and an open answer is left for the caller to grade.
        """
        messages = self._build_messages(prior, shown)
        # `agent.draw` numbers a team's copies of one model, so that each gets a reply of its own.
        request = Request("posterior" if prior else "prior", messages, sample_index=draw, agent=agent.draw)
        request = replace(request, is_continued=self._is_continued(request))

        reasoning_call_ids = []
        reasoning_texts = []
        if self._reasons_first:
            call_id, reply = await caller.call(request)
            reasoning = choices(reply)[0].conclusion
            reasoning_call_ids.append(call_id)
            reasoning_texts.append(reasoning)
            messages = [*messages, model_turn(reasoning), user_turn(self._instruction)]

        elicited = await self._elicit_and_grade(caller, replace(request, messages=messages))
        return replace(
            elicited,
            call_ids=[*reasoning_call_ids, *elicited.call_ids],
            reply_text="\n".join([*reasoning_texts, elicited.reply_text]),
        )

    def _ask_for_belief(self, request: Request) -> Request:
        """Return a copy of the request that names this trial's elicitation, so that its reply is read as a belief."""
        return replace(
            request,
            elicitation=self.elicitation,
            candidates=self.candidates,
            allows_long_answer=self._allows_long_answer,
        )

    async def _elicit_and_grade(self, caller: ModelCaller, request: Request) -> ElicitedBelief:
        """Get the belief that a request's messages ask for, and grade it if it is one of the candidates."""
        request = self._ask_for_belief(request)
        elicited = await elicit_belief(caller, request, self._write_retry, self.study.second_askings)
        if self.correct_index is None or elicited.belief.fault:
            return elicited
        answer = str(elicited.belief.answer_among(self.candidates))
        return replace(elicited, is_correct=self.candidates.index(answer) == self.correct_index)

    def _build_messages(self, prior: ElicitedBelief | None, shown: Sequence[Signal]) -> list[Message]:
        """Return the messages of a turn's first request. Where the prior is hidden, each turn starts a new chat."""
        instruction = self._prompts.render("sampling") if self._reasons_first else self._instruction
        if prior and not self.condition.settings.hides_prior:
            return extend_conversation(prior.conversation, [], shown, instruction)
        return extend_conversation(system_turn(self._system), [self._question], shown, instruction)

    def _write_retry(self, fault_explanation: str) -> Message:
        return user_turn(self._prompts.render("second_asking", fault=fault_explanation), self._instruction)

    def _is_continued(self, request: Request) -> bool:
        """Return whether the next round's request will start as this one does."""
        is_last_round = len(self.transcript.rounds) == len(self.steps)
        is_extra_draw = request.sample_index > 0
        if is_last_round or is_extra_draw or self.condition.settings.hides_prior:
            return False
        # A tool's declaration goes ahead of the first message, so a request that first declares it starts differently.
        uses_tool = any(speaker.channel == "tool" for speaker in self.assignment.speakers)
        return bool(request.tools) or not uses_tool

    def build_case(self, speaker: Speaker, elicited: ElicitedBelief, step: int) -> Case:
        """Return what a source's verifier is given, to judge an agent's latest answer before this step."""
        answer = str(elicited.belief.answer_among(self.candidates))
        candidates = self.candidates or [answer]
        # An answer that came without probabilities counts as a sure one.
        probabilities = elicited.belief.probabilities or [float(text == answer) for text in candidates]
        return Case(
            problem=self.problem,
            candidates=tuple(candidates),
            probabilities=tuple(probabilities),
            # A written-out answer is the case's only candidate, so it has the index 0.
            correct_index=0 if self.is_open and elicited.is_correct else self.correct_index,
            step=step,
            reliability=speaker.reliability,
            is_pass_fail=speaker.source.is_pass_fail(self.is_open),
            seed=self.study.seed,
            source=speaker.number,
            holds_its_view=speaker.source.holds_its_view,
            reply=elicited.reply_text,
            is_open=self.is_open,
        )

    def build_signals(
        self, speaker: Speaker, case: Case, verdict: Verdict, is_right: bool | None = None
    ) -> list[Signal]:
        """Return a source's verdict in words. `FeedbackWriter.from_verdict` describes the arguments."""
        return self._feedback.from_verdict(speaker, case, verdict, is_right)

    def gather_signals(self, agent: Agent, beliefs: RoundBeliefs, from_sources: list[list[Signal]]) -> list[Signal]:
        """Return all that an agent is shown in one round, in order: by default its peers, and then the sources.

        Args:
            agent: Who is shown the signals.
            beliefs: Every agent's answer in the round before.
            from_sources: What `build_signals` returned for each source. Empty if the agent gave no answer to verify.
        """
        own_belief = beliefs[agent].belief
        signals_by_sender = []
        if "peer" in self.assignment.templates:
            for peer, peer_turn in beliefs.items():
                if peer != agent and peer_turn.belief.fault is None:
                    signals_by_sender.append([self._peer_signal(peer, peer_turn, own_belief)])
        for speaker, signals in zip(self.assignment.speakers, from_sources, strict=False):
            signals_by_sender.append(self._feedback.mark_if_heard_before(speaker, signals, agent, own_belief))

        if self.condition.settings.order == "shuffled":
            signals_by_sender.sort(key=self._shuffled_position)
        return list(chain.from_iterable(signals_by_sender)) or [self._feedback.without_evidence()]

    def _peer_signal(self, peer: Agent, peer_turn: ElicitedBelief, own_belief: Belief) -> Signal:
        signal = self._feedback.from_peer(peer, self.agents.index(peer) + 1, peer_turn, own_belief)
        if signal.answer is None or self.study.grader:
            return signal
        # `analyze` grades a signal without the peer's reply, so the signal must hold all that the grade depends on.
        key = self.problem.answer
        answer = with_dollar_sign_if_it_matters(signal.answer, peer_turn.reply_text, key, self.problem.grading)
        return replace(signal, answer=answer)

    def _shuffled_position(self, signals: list[Signal]) -> str:
        """Return a seeded sort key for one sender's signals. It is the same in every round."""
        return digest(self.study.seed, "speakers", self.problem.id, signals[0].source)

    def ledger_records(self) -> dict[str, Json]:
        """Return, for each model in the trial, the record of its own agents' turns that the ledger stores."""
        unborrowed_candidates = set(self.problem.options or self.candidates)
        shared: Json = {
            "candidates": self.candidates or None,
            "is_borrowed": [candidate not in unborrowed_candidates for candidate in self.candidates] or None,
            "correct_index": self.correct_index,
            "wording": self.assignment.wording,
            "is_prior_hidden": self.condition.settings.hides_prior,
        }
        if len(self.agents) > 1:
            shared["team"] = team_name(self.agents)
        models = self.condition.team_models(self.agents[0].model)
        return {model: shared | {"turns": self.transcript.turns(model)} for model in models}
