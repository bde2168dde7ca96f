"""Comparing two models, studies or conditions."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from itertools import product

from duckdb import DuckDBPyConnection

from alphalaw.analysis.quantities import Measured, alpha_differences, differences
from alphalaw.analysis.study_data import StudyData
from alphalaw.errors import InputError, unknown
from alphalaw.sql import query
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results import conditions
from alphalaw.store.results.query import rows
from alphalaw.store.results.table import Record
from alphalaw.study.binding import SHAPING, condition_key
from alphalaw.study.conditions import TEMPLATES
from alphalaw.study.prompts import PARAPHRASES

Selection = dict[str, str]
NAMEABLE = ("study", "model", "condition", "elicitation")


class SharedRepliesError(InputError):
    """The two sides of a comparison are the same replies."""


@dataclass(frozen=True)
class Comparison:
    """Two cells. Every difference is b less a."""

    a: Cell
    b: Cell
    alpha: Record
    """As a row of the table `contrasts`; so are `tau` and each of `quantities`."""
    tau: Record
    quantities: dict[str, Record]
    """The profile's terms, the distance, the rates and the gains."""
    warnings: list[str]

    @property
    def figures(self) -> Record:
        """α and τ, as in the table `model_comparison`."""
        ends = ("difference", "difference_low", "difference_high")
        both = {"alpha": self.alpha, "tau": self.tau}
        sides = {f"{name}_{side}": row[f"estimate_{side}"] for name, row in both.items() for side in "ab"}
        of_alpha = {name: self.alpha[name] for name in ("n", *ends, "is_clear", "note")}
        return sides | of_alpha | {f"tau_{name}": self.tau[name] for name in ends}

    @property
    def differs(self) -> bool | None:
        """Whether α clearly differs; None where it cannot be compared."""
        return None if self.alpha["difference"] is None else self.alpha["is_clear"]

    @property
    def differs_in(self) -> list[str]:
        """Everything that clearly differs."""
        every = self.quantities | {"alpha": self.alpha, "tau": self.tau}
        return [name for name, row in every.items() if row["is_clear"]]

    def to_dict(self) -> Record:
        sides = {"a": self.a._asdict(), "b": self.b._asdict(), "differs": self.differs, "differs_in": self.differs_in}
        return sides | self.figures | {"quantities": self.quantities, "warnings": self.warnings}


def every_cell(connection: DuckDBPyConnection) -> dict[Cell, str | None]:
    """Each with its condition's role."""
    return {Cell(*(row[name] for name in Cell._fields)): row["role"] for row in rows(connection, query("every_cell"))}


def selection(text: str, cells: Collection[Cell]) -> Selection:
    """A bare name, or pairs such as `study=march,model=gpt-5.2`."""
    kinds = [kind for kind in NAMEABLE if any(getattr(cell, kind) == text for cell in cells)]
    if len(kinds) > 1:
        raise InputError(f"'{text}' names both a {kinds[0]} and a {kinds[1]}; write {kinds[0]}={text}")
    if kinds:
        return {kinds[0]: text}
    pairs = [part.partition("=") for part in text.split(",")]
    if all(kind in Cell._fields and equals for kind, equals, _ in pairs):
        return {kind: value for kind, _, value in pairs}
    names = sorted({getattr(cell, kind) for cell in cells for kind in NAMEABLE})
    raise InputError(unknown("study, model or condition", text, names))


def compare(
    connection: DuckDBPyConnection, first: Selection, second: Selection, *, level: float = 0.95
) -> list[Comparison]:
    """Each pair of cells that agree in what the selections leave open, as far as there are such pairs.

    The intervals at `level` are both given and used to tell what is clear.
    """
    cells = every_cell(connection)
    sides = []
    for chosen in (first, second):
        matching = {cell: role for cell, role in cells.items() if chosen.items() <= cell._asdict().items()}
        if not matching:
            raise InputError(f"no revisions have {', '.join(f'{kind} {name!r}' for kind, name in chosen.items())}")
        sides.append(conditions.leading(matching))
    pairs = [(a, b) for a, b in product(*sides) if a != b]
    if not pairs:
        raise InputError("both sides name the same revisions")
    for kind in ("dataset", "elicitation", "condition", "model", "study"):
        pairs = [(a, b) for a, b in pairs if getattr(a, kind) == getattr(b, kind)] or pairs
    studies = {cell.study: StudyData(connection, cell.study) for pair in pairs for cell in pair}
    return [_comparison(studies[a.study], a, studies[b.study], b, level) for a, b in pairs]


def _refuse_shared_replies(study_data: StudyData, a: Cell, b: Cell) -> None:
    """Two conditions share the replies to whatever they happen to ask alike. Two runs of one must share none."""
    (counts,) = study_data.select("shared_replies", a=list(a), b=list(b))
    is_rerun = a.study != b.study and a.condition == b.condition
    if counts["n_shared"] and (is_rerun or counts["n_shared"] == counts["n_paired"]):
        first, second = (
            "/".join(own for own, other in zip(*pair, strict=True) if own != other) for pair in ((a, b), (b, a))
        )
        raise SharedRepliesError(
            f"{counts['n_shared']:,} of the {counts['n_paired']:,} replies of {b.model} that '{first}' and '{second}' "
            "would be compared on are the same stored replies, because a request that was answered before is not "
            "sent again. They can show no change. For fresh replies, run the study under a new --name with "
            "--replicate LABEL, or with --afresh"
        )


def _comparison(study_a: StudyData, a: Cell, study_b: StudyData, b: Cell, level: float) -> Comparison:
    _refuse_shared_replies(study_a, a, b)
    sides = {"study_a": a.study, "dataset_a": a.dataset, "study_b": b.study, "dataset_b": b.dataset}
    unlike = [row["problem_id"] for row in study_a.select("unlike_problems", **sides)]
    warnings = [f"{len(unlike)} problems share an id but not their text, and are left out"] if unlike else []
    first, second = (each.once(Measured.of, cell).without(unlike) for each, cell in ((study_a, a), (study_b, b)))
    quantities = {each.quantity: each.row(level) for each in differences(first, second)}
    alpha, tau = (each.row(level) for each in alpha_differences(first.data.stated, second.data.stated))
    return Comparison(a, b, alpha, tau, quantities, warnings + _unlike_settings(study_a, a, study_b, b))


def _unlike_settings(study_a: StudyData, a: Cell, study_b: StudyData, b: Cell) -> list[str]:
    first, second = (json.loads(each.select("study_conditions")[0]["settings"]) for each in (study_a, study_b))
    warnings = ["the datasets differ; problems are paired by id"] if a.dataset != b.dataset else []
    if "origin" in first or "origin" in second:
        return [*warnings, "the prompts of imported revisions are not known, and may differ"]
    if _differing(_prompts(first, study_a.cells[a]), _prompts(second, study_b.cells[b])):
        warnings.append("their prompts differ, and wording alone can move the result")
    if a.elicitation != b.elicitation:
        warnings.append("their elicitations differ, and so do their prompts")
    watched = SHAPING - {"replicate"} | ({condition_key(a.condition)} if a.condition == b.condition else set())
    if differing := [name for name in _differing(first, second) if name in watched]:
        warnings.append(f"their settings differ: {', '.join(differing)}")
    return warnings


def _differing(first: Record, second: Record) -> list[str]:
    """A study does not record a setting that came after it, so only those that both hold count."""
    return sorted(name for name in first.keys() & second.keys() if first[name] != second[name])


def _prompts(settings: Record, facts: Record) -> Record:
    prefix = f"{facts['wording'] if facts['wording'] in PARAPHRASES else 'prompts'}."
    inherited = {name.removeprefix(prefix): text for name, text in settings.items() if name.startswith(prefix)}
    own = settings.get(condition_key(facts["condition"]), {})
    return inherited | {name: text for name, text in own.items() if name in TEMPLATES}
