"""What a resolved scan and a resolved replay have in common."""

from abc import ABC, abstractmethod
from urllib.parse import urlsplit

from alphalaw.datasets.dataset import Dataset
from alphalaw.digest import digest
from alphalaw.garbage_collection import pause_garbage_collection
from alphalaw.models.route import Route
from alphalaw.protocol.exchanges.logged import LoggedConversation
from alphalaw.protocol.trial import DrawnProblem
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.store.ledger import snapshots
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell, PlannedProblems
from alphalaw.study.transcripts import TRANSCRIPTS_DATASET


class ResolvedTranscripts(ResolvedStudy, ABC):
    """A study whose problems are logged conversations. It keeps all that it has taken, and a run may add more."""

    @pause_garbage_collection()
    def _resolve_problems(self, ledger: Database | None) -> None:
        stored = list(snapshots.read_snapshot(ledger, self.name, TRANSCRIPTS_DATASET)) if ledger else []
        stored.sort(key=lambda drawn: drawn.place)
        self.problems = {TRANSCRIPTS_DATASET: stored}
        self._ids_by_condition: dict[str, list[str]] = {name: [] for name in self.conditions}
        self._planned_conversations: set[str] = set()
        conversations = [LoggedConversation.from_problem(drawn.problem) for drawn in stored]
        for drawn, conversation in zip(stored, conversations, strict=True):
            self._plan_problem(drawn.problem.id, conversation)

        source = self._take_new_problems(conversations, ledger)
        problems = [drawn.problem for drawn in self.problems[TRANSCRIPTS_DATASET]]
        # This is the dataset's version, and not a revision of a belief.
        revision = digest([problem.id for problem in problems])
        self.datasets = {TRANSCRIPTS_DATASET: Dataset(TRANSCRIPTS_DATASET, source, revision, problems, skipped={})}
        self.sizes = {cell: len(problem_ids) for cell, problem_ids in self.planned().items()}
        self.notes += [_describe_destination(route) for route in self.routes.values()]

    @abstractmethod
    def _take_new_problems(self, stored: list[LoggedConversation], ledger: Database | None) -> str:
        """Call `_add_problem` for whatever this run adds to the `stored` problems, and say where that came from."""

    @abstractmethod
    def _conditions_of(self, conversation: LoggedConversation) -> list[str]:
        """Return the conditions of the cells in which a problem is to be run."""

    def _add_problem(self, problem_id: str, conversation: LoggedConversation) -> None:
        problems = self.problems[TRANSCRIPTS_DATASET]
        problems.append(DrawnProblem(conversation.to_problem(problem_id), place=len(problems)))
        self._plan_problem(problem_id, conversation)

    def _plan_problem(self, problem_id: str, conversation: LoggedConversation) -> None:
        """Add a problem to its cells, unless `limit` other conversations are already planned.

        That happens when an earlier run stored the problem under a higher limit.
        """
        is_full = self.study.limit is not None and len(self._planned_conversations) >= self.study.limit
        if is_full and conversation.id not in self._planned_conversations:
            return
        self._planned_conversations.add(conversation.id)
        for condition in self._conditions_of(conversation):
            self._ids_by_condition[condition].append(problem_id)

    def _sample(self, conversations: list[LoggedConversation], n_taken: int) -> list[LoggedConversation]:
        """Return new conversations in the seeded order, and as many as the study's limit has left after `n_taken`."""
        in_order = sorted(conversations, key=lambda conversation: digest(self.study.seed, "sample", conversation.id))
        return in_order if self.study.limit is None else in_order[: max(self.study.limit - n_taken, 0)]

    def planned(self) -> PlannedProblems:
        """Return the ids of the problems that each cell is to cover. Every model gets the same ones."""
        planned = {}
        for model in self.study.measured_models():
            for condition, problem_ids in self._ids_by_condition.items():
                planned[Cell(self.name, model, TRANSCRIPTS_DATASET, "label", condition)] = problem_ids
        return planned


def _describe_destination(route: Route) -> str:
    """Say where one model reads the transcripts. They may hold personal data, so the user is told before any call."""
    if route.runs_on_this_machine:
        return f"The transcripts are read by {route.model} on this machine."
    if route.function:
        return f"The transcripts are passed to your function {route.model}."
    # The rest of an address may hold a secret.
    host = urlsplit(route.endpoint).hostname if route.endpoint else None
    recipient = f"the server at {host}" if host else f"the provider {route.provider}"
    return f"The transcripts are sent to {recipient}, for {route.model}."
