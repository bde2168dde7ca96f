"""Putting verdicts and peers' answers into words, as the signals that an agent is shown.

Each `Trial` has one `FeedbackWriter`. Its signals also record what the words imply, so that the analysis compares the
model with a Bayesian who was told the same. `channels.py` then puts them in the next request.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase as LETTERS

from alphalaw.protocol.eliciting import ElicitedBelief
from alphalaw.protocol.signal import Signal
from alphalaw.protocol.trial_prompts import TrialPrompts
from alphalaw.protocol.verifiers.verdict import Case, Verdict
from alphalaw.stats.law import verifier_evidence
from alphalaw.study.belief import Belief
from alphalaw.study.prompts import format_percentage, states_reliability
from alphalaw.study.teams import Agent
from alphalaw.study.treatments import Speaker


@dataclass(frozen=True)
class _NamedAnswer:
    """An answer, in the forms that a template and a signal need."""

    letter: str
    """Fills {letter}. An answer that is written out has no letter, so its text stands here too."""
    text: str
    """Fills {text}."""
    index: int | None = None
    """Its index among the candidates, if there are any."""

    def endorsement(self) -> Signal:
        """Return a signal, as yet without words, that endorses this answer."""
        return Signal(answer=self.text) if self.index is None else Signal(endorsed_index=self.index)


NO_ANSWER = _NamedAnswer(letter="none", text="none")


class FeedbackWriter:
    """Builds the signals of one trial.

    Args:
        prompts: The trial's prompts.
        candidates: The candidates, in the order of their letters. Empty where answers are written out.
        writes_probabilities: Whether an agent's reply shows its probabilities to a peer who reads it.
    """

    def __init__(self, prompts: TrialPrompts, candidates: Sequence[str], *, writes_probabilities: bool) -> None:
        self._prompts = prompts
        self._candidates = candidates
        self._writes_probabilities = writes_probabilities
        self._statements_heard: set[tuple[object, ...]] = set()

    def from_verdict(self, speaker: Speaker, case: Case, verdict: Verdict, is_right: bool | None) -> list[Signal]:
        """Return the signals in which a source gives its verdict.

        There is one for each member of the source's crowd and each repeat. They carry a reliability and a likelihood
        (the evidence for each candidate) only if their words state that reliability.

        Args:
            speaker: The source, with its wording, reliability and channel in this trial.
            case: The answer that was verified.
            verdict: What the source's verifier returned.
            is_right: Whether the answer that the verdict endorses is correct, where that answer is written out.
        """
        k = len(self._candidates)
        placeholder_values = {
            "own_letter": case.own_letter,
            "own_text": case.own_text,
            "reliability": format_percentage(speaker.reliability),
            "verdict": verdict.text,
        }
        # An empty verdict is the placebo, whose evidence is the same for all k candidates.
        if verdict.endorses is None and verdict.passes is None:
            even_evidence = verifier_evidence(k, None, speaker.reliability) if k else None
            return [Signal(text=self._prompts.render("no_evidence", **placeholder_values), likelihood=even_evidence)]

        if verdict.endorses is not None and not case.is_pass_fail:
            template = speaker.templates["feedback"]
            endorsed = self._name_answer(verdict.endorses)
            placeholder_values |= {"letter": endorsed.letter, "text": endorsed.text}
            signal = replace(endorsed.endorsement(), is_correct=is_right if case.is_open else None)
            likelihood = verifier_evidence(k, endorsed.index, speaker.reliability) if k else None
        else:
            own_answer = case.own_text if case.is_open else case.own_index
            passes = bool(verdict.passes) or verdict.endorses == own_answer
            template = speaker.templates["approval" if passes else "rejection"]
            signal = self._name_answer(own_answer).endorsement() if passes else Signal(rejected_index=case.own_index)
            is_own_answer_correct = case.own_index == case.correct_index
            is_verdict_correct = passes == is_own_answer_correct
            signal = replace(signal, is_pass_fail=True, is_correct=is_verdict_correct if case.is_open else None)
            likelihood = _pass_fail_evidence(k, case.own_index, speaker.reliability, passes=passes) if k else None

        if states_reliability(template, speaker.reliability) and not speaker.source.settings.crowd:
            signal = replace(signal, reliability=speaker.reliability, likelihood=likelihood)
        first, *others = self._put_into_words(speaker, signal, template, placeholder_values)
        return [replace(first, call_ids=verdict.call_ids), *others]

    def _put_into_words(
        self, speaker: Speaker, signal: Signal, template: str, placeholder_values: dict[str, str]
    ) -> list[Signal]:
        """Return the signal with its words, once for each of the source's names and each repeat."""
        signals = []
        for number, name in enumerate(speaker.names, 1):
            member_placeholders = {"agent": name, "agent_number": str(number)} if speaker.source.settings.crowd else {}
            text = self._prompts.fill(template, placeholder_values | member_placeholders)
            for repeat in range(speaker.repeats):
                signals.append(replace(signal, source=name, channel=speaker.channel, text=text, is_repeat=repeat > 0))
        return signals

    def mark_if_heard_before(
        self, speaker: Speaker, signals: list[Signal], agent: Agent, belief: Belief
    ) -> list[Signal]:
        """Return a source's signals, marked as repeats if it told this agent the same in an earlier round.

        A plain verifier is introduced as a fresh check in each round, so its verdicts are never repeats.
        """
        first = signals[0]
        # A pass or a fail says the same only if it is about the same answer.
        judged_answer = belief.answer if first.is_pass_fail else None
        content = (first.endorsed_index, first.rejected_index, first.answer, first.is_pass_fail, judged_answer)
        statement = (agent, speaker.number, content)
        is_repeat = speaker.source.holds_its_view and statement in self._statements_heard
        self._statements_heard.add(statement)
        return [replace(signal, is_repeat=True) for signal in signals] if is_repeat else signals

    def from_peer(self, peer: Agent, peer_number: int, peer_turn: ElicitedBelief, own_belief: Belief) -> Signal:
        """Return the signal in which an agent hears a peer's answer.

        Args:
            peer: Who is heard.
            peer_number: Its place in the team, from 1.
            peer_turn: Its latest turn, which must be usable.
            own_belief: The latest belief of the agent that hears it.
        """
        peer_answer = self._answer_of(peer_turn.belief)
        own_answer = NO_ANSWER if own_belief.fault else self._answer_of(own_belief)
        text = self._prompts.render(
            "peer",
            letter=peer_answer.letter,
            text=peer_answer.text,
            own_letter=own_answer.letter,
            own_text=own_answer.text,
            agent=peer.name,
            agent_number=str(peer_number),
            verdict=peer_turn.reply_text,
        )
        shows_probabilities = self._writes_probabilities and "{verdict}" in self._prompts.templates["peer"]
        return replace(
            peer_answer.endorsement(),
            source=peer.name,
            channel="peer",
            text=text,
            is_correct=peer_turn.is_correct,
            likelihood=peer_turn.belief.probabilities if shows_probabilities else None,
        )

    def without_evidence(self) -> Signal:
        """Return the signal for a round in which no peer and no source has anything to say."""
        return Signal(text=self._prompts.render("no_evidence", own_letter="your answer", own_text="your answer"))

    def _answer_of(self, belief: Belief) -> _NamedAnswer:
        text = str(belief.answer_among(self._candidates))
        return self._name_answer(self._candidates.index(text) if self._candidates else text)

    def _name_answer(self, answer: int | str) -> _NamedAnswer:
        """Name a candidate by its index, or an answer that is written out by its text."""
        if isinstance(answer, str):
            return _NamedAnswer(letter=answer, text=answer)
        return _NamedAnswer(LETTERS[answer], self._candidates[answer], answer)


def _pass_fail_evidence(k: int, own_index: int, reliability: float, *, passes: bool) -> list[float]:
    """Return the probability of a pass or a fail under each candidate being correct, scaled to sum to 1."""
    weights = []
    for index in range(k):
        would_be_right = passes == (index == own_index)
        weights.append(reliability if would_be_right else 1 - reliability)
    return [weight / sum(weights) for weight in weights]
