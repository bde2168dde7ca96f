"""The record of a trial: who answered what, and after being shown what.

The conversation loop adds a round at a time. When the trial ends, `turns` gives the JSON that the ledger keeps.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from alphalaw.protocol.eliciting import ElicitedBelief
from alphalaw.protocol.replies import Json
from alphalaw.protocol.signal import Signal
from alphalaw.study.teams import Agent


@dataclass(frozen=True)
class Turn:
    """One agent's part in one round."""

    agent: Agent
    """Who answered."""
    elicited: ElicitedBelief | None
    """Its answer. None if it was never asked, because the round before gave no usable reply."""
    signals: Sequence[Signal]
    """What it was shown before it answered."""

    @property
    def is_usable(self) -> bool:
        """Whether it gave a belief."""
        return self.elicited is not None and self.elicited.belief.fault is None


@dataclass
class Transcript:
    """All turns of one trial."""

    agents: list[Agent]
    """Those who take part."""
    candidates: list[str]
    """The candidates, in the order of their letters. Empty where answers are written out."""
    rounds: list[list[Turn]] = field(default_factory=list)
    """For each step from 0, every agent's turn."""

    def add_round(
        self, answers: Sequence[ElicitedBelief | None], shown: Sequence[Sequence[Signal]] | None = None
    ) -> None:
        """Record the next round.

        Args:
            answers: Each agent's answer, or None for one that was not asked.
            shown: The signals that each agent was shown. The first round has none.
        """
        shown = shown or [() for _ in self.agents]
        turns = zip(self.agents, answers, shown, strict=True)
        self.rounds.append([Turn(agent, answer, signals) for agent, answer, signals in turns])

    @property
    def has_broken_off(self) -> bool:
        """Whether no agent gave a belief in the last round. A team goes on while any of its agents does."""
        return not any(turn.is_usable for turn in self.rounds[-1])

    def is_fallback(self, model: str) -> bool:
        """Return whether the trial counts as a fallback for this model.

        With a lone agent, one unusable turn is enough. In a team, more than half of the model's turns must be unusable.
        """
        own_turns = []
        for turns in self.rounds:
            own_turns += [turn for turn in turns if turn.agent.model == model]
        n_unusable = sum(not turn.is_usable for turn in own_turns)
        return n_unusable > 0 if len(self.agents) == 1 else n_unusable > len(own_turns) / 2

    def turns(self, model: str) -> list[Json]:
        """Return the turns of this model's agents, as the ledger stores them."""
        records = []
        for step, turns in enumerate(self.rounds):
            records += [self._turn_record(turn, step) for turn in turns if turn.agent.model == model]
        return records

    def _turn_record(self, turn: Turn, step: int) -> Json:
        record: Json = {"agent": turn.agent.number, "step": step, "call_ids": []}
        if turn.elicited:
            record |= self._answer_record(turn.elicited)
        record["signals"] = [signal.record() for signal in turn.signals]
        return record

    def _answer_record(self, elicited: ElicitedBelief) -> Json:
        """Return a turn's calls and what they were read as. The draw that the conversation continues from is last.

        `analyze` reads every reply again. The answers are stored so that it can reuse a grader's verdicts on them.
        """
        record: Json = {"call_ids": []}
        for draw in (*elicited.other_draws, elicited):
            record["call_ids"] += draw.call_ids
        if elicited.cut:
            record["cut"] = elicited.cut.record()
        if elicited.belief.answer is not None:
            record["answer"] = elicited.belief.answer
            record["is_correct"] = elicited.is_correct
        if elicited.belief.fault:
            record["fault"] = elicited.belief.fault
        elif elicited.other_draws:
            usable_draws = [draw for draw in (elicited, *elicited.other_draws) if draw.belief.fault is None]
            record["draws"] = [draw.belief.answer_among(self.candidates) for draw in usable_draws]
            record["draws_correct"] = [draw.is_correct for draw in usable_draws]
        return record
