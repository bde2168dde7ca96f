"""A study resolved into cells and problems. Whatever can be refused is refused here, before any call."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from itertools import product

from alphalaw.datasets.dataset import Dataset, dataset_from_rows, load_dataset
from alphalaw.datasets.hub import DATASET_NAMES
from alphalaw.datasets.problem import Problem
from alphalaw.digest import digest
from alphalaw.errors import InputError, describe_unknown
from alphalaw.models.quirks.adapter import RequestAdapter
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
    def __init__(self, study: Study, ledger: Database | None = None) -> None:
        super().__init__(study, ledger)
        self.datasets: dict[str, Dataset] = {}
        self._loaded: dict[str, Dataset] = {}
        self.sizes: dict[Cell, int] = {}
        """How many of its dataset's problems, in the seeded order, each cell covers."""
        for part in self.study.parts():
            for model, source, condition in product(part.models, part.datasets, part.conditions):
                dataset = self._dataset(source, part, ledger)
                team = self.conditions[str(condition)].teams[model]
                size = min(part.limit or len(dataset.problems), len(dataset.problems))
                for elicitation in part.elicitations_of(*(agent.model for agent in team)):
                    cell = Cell(self.name, model, dataset.name, elicitation, str(condition))
                    self.sizes[cell] = max(size, self.sizes.get(cell, 0))
        for model in {cell.model for cell in self.sizes if ELICITATIONS[cell.elicitation].uses_logprobs}:
            RequestAdapter(self.routes[model]).require_logprobs()
        if any(
            ELICITATIONS[cell.elicitation].uses_logprobs
            and self.conditions[cell.condition].teams[cell.model][-1].number
            for cell in self.sizes
        ):
            log.warning("under logprobs, copies of one model all give the same answer; use --elicitation answer")
        for name, resolved in self.conditions.items():
            if any(speaker.replaces_a_passage for speaker in resolved.sources):
                log.warning(
                    "condition '%s' began by sending a built-in approval in place of its feedback whenever the model "
                    "agreed, and goes on that way. To send the feedback every time, give the condition a new name",
                    name,
                )
        self.problems = {name: self._draw(dataset, ledger) for name, dataset in self.datasets.items()}
        """By dataset, in the seeded order."""

    def planned(self) -> PlannedProblems:
        """The problems that each cell is to cover. The models of a team cover the same."""
        sizes = {cell: max(self.sizes.get(own, 0) for own in self.team_cells(cell)) for cell in self.sizes}
        return {
            cell: [drawn.problem.id for drawn in self.problems[cell.dataset][:size]] for cell, size in sizes.items()
        }

    def _dataset(self, source: str | InMemoryDataset, part: Study, ledger: Database | None) -> Dataset:
        """Each is read once. A named dataset has its own columns, whatever is said about the user's files."""
        columns, answer_is = (None, None) if source in DATASET_NAMES else (part.columns, part.answer_is)
        if (key := digest(repr(source), columns, answer_is)) not in self._loaded:
            dataset = self._read(source, columns, answer_is, ledger)
            if self.datasets.setdefault(dataset.name, dataset) != dataset:
                raise InputError(f"two different datasets of this study are called '{dataset.name}'; rename one")
            self._loaded[key] = dataset
        return self._loaded[key]

    def _read(
        self,
        source: str | InMemoryDataset,
        columns: Mapping[str, str] | None,
        answer_is: str | None,
        ledger: Database | None,
    ) -> Dataset:
        needs_key = self.grader is None
        if isinstance(source, InMemoryDataset):
            dataset = dataset_from_rows(source.name, source.rows, columns, answer_is, needs_key)
        else:
            dataset = load_dataset(source, columns, answer_is, needs_key)
        if ledger:
            snapshots.check_problems_are_unchanged(ledger, self.name, dataset)
        return dataset

    def _taken(self, dataset: Dataset, ledger: Database | None) -> list[str]:
        """Return the problems that the study has taken. A new run of a series takes those of the run before it."""
        if ledger is None:
            return []
        taken = snapshots.stored_problem_order(ledger, self.name, dataset.name)
        if taken or not self.study.afresh:
            return taken
        earlier = studies.last_definition(ledger, self.name)
        if earlier.get("seed") != self.study.seed:
            return []
        return snapshots.stored_problem_order(ledger, earlier["name"], dataset.name)

    def _draw(self, dataset: Dataset, ledger: Database | None) -> list[DrawnProblem]:
        """Distractors come from the whole dataset, so that a larger limit changes none."""
        cells = {cell: size for cell, size in self.sizes.items() if cell.dataset == dataset.name}
        conditions = [self.conditions[name] for name in dict.fromkeys(cell.condition for cell in cells)]
        problems = dataset.in_seeded_order(self.study.seed, self._taken(dataset, ledger))[: max(cells.values())]
        _check_passages(conditions, problems)
        available = {name for problem in problems for name in problem.columns}
        for condition in conditions:
            if missing := condition.columns - available:
                raise InputError(
                    f"condition '{condition.name}' uses {{{min(missing)}}}, which alphalaw does not fill in there and "
                    f"{dataset.name} does not have: {describe_unknown('column', min(missing), sorted(available))}. "
                    "To show braces as text, put a space inside them"
                )
        shown = set().union(*(condition.columns for condition in conditions))
        has_function = self.grader or any(
            isinstance(self.verifiers[source], UserVerifier) for each in conditions for source in each.sources
        )
        # A function may read any column.
        kept = available if has_function else shown
        with_k = max((size for cell, size in cells.items() if self.conditions[cell.condition].settings.k), default=0)
        pool = distractor_pool(dataset.problems) if with_k else []
        drawn = [
            DrawnProblem(
                replace(problem, columns={name: text for name, text in problem.columns.items() if name in kept}),
                place,
                borrow_distractors(problem, pool, self.study.seed) if place < with_k else (),
            )
            for place, problem in enumerate(problems)
        ]
        return snapshots.merge_with_stored(ledger, self.name, dataset.name, drawn, kept) if ledger else drawn

    def register(self, ledger: Database, series: str | None = None) -> None:
        with ledger.writing():
            studies.forget_unanswered(ledger, self.name)
            # Another run may have begun this study since it was resolved.
            self.continue_from(studies.locked_settings(ledger, self.name))
            studies.register_study(
                ledger, self.name, self.locked_settings, self.study.model_dump_json(), series, self.study.simulated
            )
            for name, dataset in self.datasets.items():
                snapshots.store_snapshot(ledger, self.name, dataset, self.problems[name])
            studies.plan_cells(ledger, self.planned())
            for model, route in self.routes.items():
                if route.prices:
                    calls.price_unpriced_calls(ledger, self.name, model, route.prices.input, route.prices.output)
        for name, dataset in self.datasets.items():
            for reason, count in dataset.skipped.items():
                log.info("%s: skipped %d rows: %s", name, count, reason)


def _check_passages(conditions: list[Treatment], problems: list[Problem]) -> None:
    """Refuse a passage from the file where the candidate that it counts as supporting would be drawn at random."""
    has_one_wrong_option = all(len(problem.options) == 2 for problem in problems)
    for condition in conditions:
        is_wrong_known = has_one_wrong_option and condition.settings.k in (None, 2)
        for source in condition.sources:
            is_drawn = source.verifier == "fallible" or (source.verifier == "wrong" and not is_wrong_known)
            if source.feedback_kind == "passage" and is_drawn:
                raise InputError(
                    f"condition '{condition.name}' shows a text from the problem file, but the verifier "
                    f"'{source.verifier}' picks a candidate at random, which that text may not support. Put the answer "
                    "that the text supports in a column, and use verifier: {column: NAME}"
                )
