"""Resolving a study into its cells and problems, and registering it in the ledger.

Every run and every plan starts here. Whatever can be refused is refused now, before any model is called.
"""

import logging
from dataclasses import replace
from itertools import product

from alphalaw.datasets.dataset import Dataset, StudyNeeds, dataset_from_rows, load_dataset
from alphalaw.datasets.hub import DATASET_NAMES
from alphalaw.datasets.problem import Problem
from alphalaw.digest import digest
from alphalaw.errors import InputError, describe_unknown
from alphalaw.models.quirks.adapter import RequestAdapter
from alphalaw.models.trace_checks import require_readable_reasoning
from alphalaw.protocol.candidates import borrow_distractors, distractor_pool
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.protocol.trial import DrawnProblem
from alphalaw.protocol.verifiers.function import UserVerifier
from alphalaw.runner.study_setup import StudySetup
from alphalaw.store.ledger import calls, snapshots, studies
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell, PlannedProblems
from alphalaw.study.in_memory import InMemoryDataset
from alphalaw.study.settings import Study
from alphalaw.study.treatments import Treatment

log = logging.getLogger("alphalaw")


class ResolvedStudy(StudySetup):
    """A `StudySetup` together with the problems that it is to run.

    Attributes:
        datasets: The loaded datasets, by name.
        sizes: How many problems each cell covers. They are the first of its dataset, in the seeded order.
        problems: The problems that any cell covers, by dataset, in the seeded order.
        notes: What the user is to be told before the first call.

    Raises:
        InputError: The study cannot be run as it is given.
    """

    def __init__(self, study: Study, ledger: Database | None = None) -> None:
        super().__init__(study, ledger)
        self.datasets: dict[str, Dataset] = {}
        self._dataset_cache: dict[str, Dataset] = {}
        self.sizes: dict[Cell, int] = {}
        self.problems: dict[str, list[DrawnProblem]] = {}
        self.notes: list[str] = []
        self._resolve_problems(ledger)

    def _resolve_problems(self, ledger: Database | None) -> None:
        """Fill in `datasets`, `sizes` and `problems`."""
        for part in self.study.parts():
            self._add_cells(part, ledger)
        self._check_traces()
        self._check_logprobs()
        self._warn_of_replaced_passages()
        self.problems = {name: self._draw_problems(dataset, ledger) for name, dataset in self.datasets.items()}

    def planned(self) -> PlannedProblems:
        """Return the ids of the problems that each cell is to cover. The models of a team cover the same ones."""
        planned = {}
        for cell in self.sizes:
            size = max(self.sizes.get(team_cell, 0) for team_cell in self.team_cells(cell))
            planned[cell] = [drawn.problem.id for drawn in self.problems[cell.dataset][:size]]
        return planned

    def problem_at(self, dataset: str, place: int, ledger: Database | None) -> DrawnProblem | None:
        """Return the problem at a place in the seeded order. A plan's problems may not be in the ledger yet."""
        # The slice holds one problem, or none if this run does not reach that far.
        for drawn in self.problems[dataset][place : place + 1]:
            if drawn.place == place:
                return drawn
        return super().problem_at(dataset, place, ledger)

    def register(self, ledger: Database, series: str | None = None) -> None:
        """Store the study's settings, problems and cells in the ledger, in one transaction.

        Args:
            ledger: The workspace's ledger.
            series: The name of the series, if the study is one run of one.
        """
        with ledger.writing():
            # Models and conditions that have only ever failed are dropped, unless this run asks for them again.
            studies.forget_unanswered(ledger, self.name)
            # Another run may have begun this study since it was resolved.
            self.locked_settings = self._lock_settings(studies.locked_settings(ledger, self.name))
            definition = self.study.model_dump_json()
            studies.register_study(ledger, self.name, self.locked_settings, definition, series, self.study.simulated)
            for name, dataset in self.datasets.items():
                snapshots.store_snapshot(ledger, self.name, dataset, self.problems[name])
            studies.plan_cells(ledger, self.planned())
            for model, route in self.routes.items():
                if route.prices:
                    calls.price_unpriced_calls(ledger, self.name, model, route.prices.input, route.prices.output)

        for name, dataset in self.datasets.items():
            for reason, count in dataset.skipped.items():
                log.info("Left out %d of the rows of %s: %s.", count, name, reason)

    def _add_cells(self, part: Study, ledger: Database | None) -> None:
        """Add the cells of one part of the study: its top-level settings, or one entry of its `experiments`."""
        for model, source, condition in product(part.models, part.datasets, part.conditions):
            dataset = self._load_dataset(source, part, ledger)
            size = min(part.limit or len(dataset.problems), len(dataset.problems))
            team = self.conditions[str(condition)].teams[model]
            for elicitation in part.elicitations_of(*(agent.model for agent in team)):
                cell = Cell(self.name, model, dataset.name, elicitation, str(condition))
                self.sizes[cell] = max(size, self.sizes.get(cell, 0))

    def _load_dataset(self, source: str | InMemoryDataset, part: Study, ledger: Database | None) -> Dataset:
        """Return a dataset, which is read only once however many cells use it."""
        # A benchmark has its own columns, whatever the study says about the user's files.
        is_benchmark = source in DATASET_NAMES
        columns = None if is_benchmark else part.columns
        answer_is = None if is_benchmark else part.answer_is
        cache_key = digest(repr(source), columns, answer_is)
        if cache_key in self._dataset_cache:
            return self._dataset_cache[cache_key]

        conditions = self.conditions.values()
        needs = StudyNeeds(
            has_grader=self.grader is not None,
            uses_key=any(condition.uses_key for condition in conditions),
            columns=frozenset[str]().union(*(condition.columns for condition in conditions)),
        )
        if isinstance(source, InMemoryDataset):
            dataset = dataset_from_rows(source.name, source.rows, columns, answer_is, needs)
        else:
            dataset = load_dataset(source, columns, answer_is, needs)
        if ledger:
            snapshots.check_problems_are_unchanged(ledger, self.name, dataset)
        if self.datasets.setdefault(dataset.name, dataset) != dataset:
            raise InputError(f"Two different datasets of this study are called '{dataset.name}'. Rename one of them.")
        self._dataset_cache[cache_key] = dataset
        return dataset

    def _check_traces(self) -> None:
        """Refuse a model if a condition cuts its trace, and its reasoning is known not to allow that."""
        for cell in self.sizes:
            if self.conditions[cell.condition].settings.has_trace:
                require_readable_reasoning(self.routes[cell.model], cell.condition)

    def _check_logprobs(self) -> None:
        """Refuse a model that gives no token probabilities, and warn of a team whose agents could not differ."""
        cells = [cell for cell in self.sizes if ELICITATIONS[cell.elicitation].uses_logprobs]
        for model in {cell.model for cell in cells}:
            RequestAdapter(self.routes[model]).require_logprobs()
        # The copies of a model in a team are numbered from 0, so a number above 0 shows that there are copies.
        if any(self.conditions[cell.condition].teams[cell.model][-1].number for cell in cells):
            log.warning(
                "With --elicitation logprobs, copies of one model all give the same answer, so they have nothing to "
                "debate. Use --elicitation answer instead."
            )

    def _warn_of_replaced_passages(self) -> None:
        """Warn of each condition that keeps a behaviour of the older alphalaw that began the study.

        That version sent a built-in approval in place of the condition's own text whenever the model agreed.
        """
        for name, condition in self.conditions.items():
            if any(source.replaces_a_passage for source in condition.sources):
                log.warning(
                    "In this study's earlier runs, condition '%s' sent a built-in approval in place of its feedback "
                    "whenever the model agreed. It goes on that way, so that its results stay comparable. To send "
                    "the feedback every time, give the condition a new name.",
                    name,
                )

    def _draw_problems(self, dataset: Dataset, ledger: Database | None) -> list[DrawnProblem]:
        """Return as many of a dataset's problems as its largest cell covers, with the columns that the study needs."""
        sizes = {cell: size for cell, size in self.sizes.items() if cell.dataset == dataset.name}
        conditions = [self.conditions[name] for name in dict.fromkeys(cell.condition for cell in sizes)]
        in_order = dataset.in_seeded_order(self.study.seed, self._find_earlier_order(dataset, ledger))
        problems = in_order[: max(sizes.values())]
        _check_passages(conditions, problems)
        needed_columns = self._select_columns(dataset.name, conditions, problems)

        # A condition that sets K borrows distractors from the whole dataset, so that a larger limit changes none.
        sizes_with_k = [size for cell, size in sizes.items() if self.conditions[cell.condition].settings.k]
        n_borrowing = max(sizes_with_k, default=0)
        pool = distractor_pool(dataset.problems) if n_borrowing else []

        drawn = []
        for place, problem in enumerate(problems):
            columns = {name: text for name, text in problem.columns.items() if name in needed_columns}
            distractors = borrow_distractors(problem, pool, self.study.seed) if place < n_borrowing else ()
            drawn.append(DrawnProblem(replace(problem, columns=columns), place, distractors))
        return snapshots.merge_with_stored(ledger, self.name, dataset.name, drawn, needed_columns) if ledger else drawn

    def _find_earlier_order(self, dataset: Dataset, ledger: Database | None) -> list[str]:
        """Return the problems that the study has already taken. A new run of a series takes the previous run's."""
        if ledger is None:
            return []
        stored_order = snapshots.stored_problem_order(ledger, self.name, dataset.name)
        if stored_order or not self.study.afresh:
            return stored_order
        previous_run = studies.last_definition(ledger, self.name)
        if previous_run.get("seed") != self.study.seed:
            return []
        return snapshots.stored_problem_order(ledger, previous_run["name"], dataset.name)

    def _select_columns(self, dataset: str, conditions: list[Treatment], problems: list[Problem]) -> set[str]:
        """Return the dataset's columns that the study needs. Raises InputError if a prompt uses one that is missing."""
        available = set[str]().union(*(problem.columns for problem in problems))
        used = set()
        has_function = self.grader is not None
        for condition in conditions:
            missing = condition.columns - available
            if missing:
                column = min(missing)
                suggestion = describe_unknown("column", column, sorted(available))
                raise InputError(
                    f"Condition '{condition.name}' uses {{{column}}}, but alphalaw has no such value for that prompt "
                    f"and {dataset} has no such column ({suggestion}). To show braces as text, put a space inside "
                    "them."
                )
            used |= condition.columns
            has_function |= any(isinstance(self.verifiers[source], UserVerifier) for source in condition.sources)
        # A user's function may read any column.
        return available if has_function else used


def _check_passages(conditions: list[Treatment], problems: list[Problem]) -> None:
    """Refuse a condition that shows a passage of text from the problem file, if its verifier picks at random.

    The analysis would count the passage as evidence for the picked candidate, whatever the passage says.
    """
    has_two_options = all(len(problem.options) == 2 for problem in problems)
    for condition in conditions:
        has_one_wrong_candidate = has_two_options and condition.settings.k in (None, 2)
        for source in condition.sources:
            is_random = source.verifier == "fallible" or (source.verifier == "wrong" and not has_one_wrong_candidate)
            if source.feedback_kind == "passage" and is_random:
                raise InputError(
                    f"Condition '{condition.name}' shows a text from the problem file, but the verifier "
                    f"'{source.verifier}' picks a candidate at random, which that text may not support. Put the answer "
                    "that the text supports in a column, and use verifier: {column: NAME}."
                )
