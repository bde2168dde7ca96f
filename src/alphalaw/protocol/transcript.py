"""Who answered what in a trial, and after being shown what: the record that the ledger keeps."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from alphalaw.protocol.eliciting import ElicitedBelief
from alphalaw.protocol.replies import Json
from alphalaw.protocol.signal import Signal
from alphalaw.study.teams import Agent

Round = dict[Agent, tuple[ElicitedBelief | None, Sequence[Signal]]]


@dataclass
class Transcript:
    agents: list[Agent]
    candidates: list[str]
    rounds: list[Round] = field(default_factory=list)

    def add_round(
        self, answers: Sequence[ElicitedBelief | None], shown: Sequence[Sequence[Signal]] | None = None
    ) -> None:
        """Each agent's answer, and what it was shown. After an unusable prior, there are no answers."""
        self.rounds.append(dict(zip(self.agents, zip(answers, shown or [()] * len(answers), strict=True), strict=True)))

    @property
    def has_broken_off(self) -> bool:
        """A team goes on while any of its agents gives an answer."""
        return all(_is_unusable(said) for said, _ in self.rounds[-1].values())

    def is_fallback(self, model: str) -> bool:
        """One alone falls back with any unusable turn, and a model in a team with a majority of them."""
        own = [_is_unusable(said) for each in self.rounds for agent, (said, _) in each.items() if agent.model == model]
        return any(own) if len(self.agents) == 1 else 2 * sum(own) > len(own)

    def turns(self, model: str) -> list[Json]:
        return [
            {"agent": agent.number, "step": step, "call_ids": []}
            | (self._said(said) if said else {})
            | {"signals": [signal.record() for signal in shown]}
            for step, each in enumerate(self.rounds)
            for agent, (said, shown) in each.items()
            if agent.model == model
        ]

    def _said(self, said: ElicitedBelief) -> Json:
        """`analyze` reads every reply afresh. The answers are kept for the verdicts that a grader gave on them."""
        turn: Json = {"call_ids": [id for each in (*said.other_draws, said) for id in each.call_ids]}
        if said.belief.answer is not None:
            turn |= {"answer": said.belief.answer, "is_correct": said.is_correct}
        if said.other_draws and not _is_unusable(said):
            read = [each for each in (said, *said.other_draws) if not _is_unusable(each)]
            turn["draws"] = [each.belief.answer_among(self.candidates) for each in read]
            turn["draws_correct"] = [each.is_correct for each in read]
        return turn | ({"fault": said.belief.fault} if said.belief.fault else {})


def _is_unusable(said: ElicitedBelief | None) -> bool:
    return said is None or said.belief.fault is not None
