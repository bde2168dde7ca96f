"""Finding the calls that a study still needs, by walking its protocol without calling a model.

The result is called a *quote*. It has an estimate, and a *ceiling* for the worst case.

The walk uses the same conversation loop as a run, so the two cannot disagree. Each model's gateway, the object through
which a run calls it, is replaced by a `ModelQuote`. Nothing is written to the ledger.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf
from typing import Self

from alphalaw.cost.made_up_replies import MADE_UP, ReplyMaker, strip_marks
from alphalaw.cost.model_quote import ModelQuote
from alphalaw.models.route import RETRY_LIMIT_FACTOR
from alphalaw.protocol.eliciting import ElicitedBelief
from alphalaw.protocol.exchanges.labelling import build_label_prompt
from alphalaw.protocol.exchanges.logged import LoggedConversation
from alphalaw.protocol.messages import Message, text_of
from alphalaw.protocol.signal import Signal
from alphalaw.protocol.trial import DrawnProblem, Trial
from alphalaw.protocol.verifiers import function
from alphalaw.runner.conversation import run_problem
from alphalaw.runner.pending import ProblemKey, group_by_model
from alphalaw.runner.problem_run import ProblemRun
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.runner.steps import AnswerToVerify, RoundSteps, elicit_posterior, verify
from alphalaw.store.ledger import progress
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell
from alphalaw.study.teams import Agent
from alphalaw.study.verifiers import FunctionVerifier


@dataclass(frozen=True)
class _ReadOnlyLedger:
    """Stands in for the ledger's writer, and drops every write."""

    reader: Database | None
    is_plan: bool = True

    async def write(self, change: Callable[[Database], object]) -> None:
        return None


class StudyQuote:
    """The calls that a whole study still needs. It is empty until `walk` has run.

    Attributes:
        quotes: Each model's quote, judges included, by the model's name.
        examples: An example conversation for each condition, by the condition's name.
        share_walked: The share of the unfinished problems that the quotes cover.
    """

    def __init__(self, resolved: ResolvedStudy, ledger: Database | None) -> None:
        self._resolved = resolved
        self._ledger = ledger
        self._reply_maker = ReplyMaker()
        self.quotes = {
            model: ModelQuote(route, ledger, set(resolved.datasets), self._reply_maker, self.extra_characters)
            for model, route in resolved.routes.items()
        }
        self.examples: dict[str, list[Message]] = {}
        self.share_walked = 1.0

    async def walk(self, max_problems: float = inf) -> Self:
        """Walk the unfinished problems, or an evenly spaced sample of at most `max_problems`, and return this quote."""
        problems = self._list_unfinished_problems()
        stride = 1 + int(len(problems) / max_problems)
        sample = problems[::stride]
        self.share_walked = len(sample) / len(problems) if problems else 1.0

        steps = RoundSteps(verify=self._verify, elicit_posterior=self._elicit_posterior)
        for drawn, cells in sample:
            run = ProblemRun(self._resolved, drawn, cells, self.quotes, _ReadOnlyLedger(self._ledger))
            await run_problem(run, steps)
            for cell, open_trial in run.open_trials.items():
                # A trial with cuts has no posterior, so its example is its last reading.
                last_turn = open_trial.trial.transcript.rounds[-1][0].elicited
                if last_turn and last_turn.cut and last_turn.conversation:
                    self._keep_example(cell.condition, last_turn)
            if self._resolved.study.scan and not self.examples:
                first_exchange = LoggedConversation.from_problem(drawn.problem).exchanges()[0]
                self.examples[cells[0].condition] = build_label_prompt(first_exchange)
        return self

    def extra_characters(self) -> dict[str, float]:
        """Return, for each author mark, how much longer the real replies are expected to be than the made-up one.

        An author mark is an invisible character in a made-up reply. It says which model would write the real reply, and
        of what kind, so that a prompt which repeats the reply can be sized.
        """
        extra = {}
        for author, mark in self._reply_maker.marks.items():
            lengths = self.quotes[author.model].token_estimates[author.kind]
            reply_characters = lengths.reply_length(is_later_turn=author.is_later_turn).characters
            extra[mark] = author.share * reply_characters - author.n_characters
        return extra

    def _list_unfinished_problems(self) -> list[tuple[DrawnProblem, list[Cell]]]:
        """Return each model's unfinished problems, each with the cells in which it is unfinished."""
        planned = self._resolved.planned()
        pending = progress.unfinished_problems(self._ledger, planned) if self._ledger else planned
        drawn_by_key: dict[ProblemKey, DrawnProblem] = {}
        for dataset, drawn_problems in self._resolved.problems.items():
            drawn_by_key |= {ProblemKey(dataset, drawn.problem.id): drawn for drawn in drawn_problems}

        problems = []
        for cells_by_problem in group_by_model(self._resolved, pending).values():
            problems += [(drawn_by_key[key], cells) for key, cells in cells_by_problem.items()]
        return problems

    async def _verify(self, run: ProblemRun, subject: AnswerToVerify) -> list[Signal]:
        """Verify as a run does, and mark the feedback as made up if the real verdict is not known yet."""
        signals = await verify(run, subject)
        source = subject.speaker.source
        # The verdict is made up if the judge's reply is, or if a user's function has not given one yet.
        if source.judge and self.quotes[source.judge].made_up_call_ids.intersection(signals[0].call_ids):
            max_tokens = self.quotes[source.judge].token_limits["sample"] * RETRY_LIMIT_FACTOR
        elif isinstance(source.verifier, FunctionVerifier) and not run.stored_verdict(subject.verdict_key(run)):
            # For the ceiling, each character counts as a token.
            max_tokens = function.MAX_VERDICT_CHARACTERS
        else:
            return signals

        templates = subject.speaker.templates.values()
        shows_verdict_text = subject.trial.is_open or any("{verdict}" in template for template in templates)
        if shows_verdict_text:
            self.quotes[subject.agent.model].allow_for_feedback(max_tokens)
        return [replace(signal, text=signal.text + MADE_UP) for signal in signals]

    async def _elicit_posterior(
        self, run: ProblemRun, trial: Trial, agent: Agent, prior: ElicitedBelief, shown: list[Signal], draw: int
    ) -> ElicitedBelief:
        """Elicit as a run does, allow for the peers' longest replies, and keep each condition's first conversation."""
        for peer in set(trial.agents) - {agent}:
            peer_limit = max(self.quotes[peer.model].token_limits.values())
            self.quotes[agent.model].allow_for_feedback(peer_limit * RETRY_LIMIT_FACTOR)
        if trial.study.labeller:
            # A replay's labeller is shown the reply.
            reply_limit = self.quotes[agent.model].token_limits["sample"]
            self.quotes[trial.study.labeller].allow_for_feedback(reply_limit * RETRY_LIMIT_FACTOR)

        posterior = await elicit_posterior(run, trial, agent, prior, shown, draw)
        self._keep_example(trial.condition.name, posterior)
        return posterior

    def _keep_example(self, condition: str, elicited: ElicitedBelief) -> None:
        if condition not in self.examples:
            prompt = elicited.conversation[:-1]
            self.examples[condition] = [turn | {"content": strip_marks(text_of(turn))} for turn in prompt]
