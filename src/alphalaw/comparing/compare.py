"""Comparing two models, studies or conditions."""

import json
from dataclasses import dataclass
from itertools import product

import numpy as np
from duckdb import DuckDBPyConnection

from alphalaw.analysis.comparison import compared
from alphalaw.analysis.quantities import differences
from alphalaw.analysis.study_data import StudyData
from alphalaw.errors import InputError, unknown
from alphalaw.estimators.coefficients import TAU_MARGIN
from alphalaw.estimators.contrast import Contrast
from alphalaw.ledger.studies import Cell
from alphalaw.results.table import Record
from alphalaw.study.binding import SHAPING, condition_key
from alphalaw.study.conditions import TEMPLATES
from alphalaw.study.prompts import PARAPHRASES

Selection = dict[str, str]
NAMEABLE = ("study", "model", "condition", "elicitation")
LEADING = ("baseline", "varied")


class SharedRepliesError(InputError):
    """The two sides of a comparison are the same replies."""


@dataclass(frozen=True)
class Comparison:
    """Two cells. Every difference is b less a."""

    a: Cell
    b: Cell
    figures: Record
    """α and τ, as in the table `model_comparison`."""
    quantities: dict[str, Record]
    """The profile's terms, the distance and the rates, each as in the table `profile_comparison`."""
    warnings: list[str]

    @property
    def differs(self) -> bool | None:
        """Whether α clearly differs; None where it cannot be compared."""
        return bool(self.figures["is_clear"]) if "difference" in self.figures else None

    @property
    def differs_in(self) -> list[str]:
        """Everything that clearly differs."""
        gap = [value for name, value in self.figures.items() if name.startswith("tau_difference")]
        is_clear = {name: row["is_clear"] for name, row in self.quantities.items()}
        is_clear |= {"alpha": self.differs, "tau": gap and Contrast(*gap).is_clear(TAU_MARGIN)}
        return [name for name in is_clear if is_clear[name]]

    def to_dict(self) -> Record:
        sides = {"a": self.a._asdict(), "b": self.b._asdict(), "differs": self.differs, "differs_in": self.differs_in}
        return sides | self.figures | {"quantities": self.quantities, "warnings": self.warnings}


def leading(cells: list[Cell], names: tuple[str, ...] = LEADING) -> list[Cell]:
    """What is meant when no condition is named: these conditions, or all where none of them was run."""
    return [cell for cell in cells if cell.condition in names] or cells


def every_cell(connection: DuckDBPyConnection) -> list[Cell]:
    fields = ", ".join(Cell._fields)
    return [
        Cell(*row) for row in connection.execute(f"select distinct {fields} from revisions order by all").fetchall()
    ]


def selection(text: str, cells: list[Cell]) -> Selection:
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


def compare(connection: DuckDBPyConnection, first: Selection, second: Selection) -> list[Comparison]:
    """Each pair of cells that agree in what the selections leave open, as far as there are such pairs."""
    cells = every_cell(connection)
    sides = []
    for chosen in (first, second):
        matching = [cell for cell in cells if all(getattr(cell, kind) == name for kind, name in chosen.items())]
        if not matching:
            raise InputError(f"no revisions have {', '.join(f'{kind} {name!r}' for kind, name in chosen.items())}")
        sides.append(leading(matching))
    pairs = [(a, b) for a, b in product(*sides) if a != b]
    if not pairs:
        raise InputError("both sides name the same revisions")
    for kind in ("dataset", "elicitation", "condition", "model", "study"):
        pairs = [(a, b) for a, b in pairs if getattr(a, kind) == getattr(b, kind)] or pairs
    studies = {cell.study: StudyData(connection, cell.study) for pair in pairs for cell in pair}
    return [_comparison(studies[a.study], a, studies[b.study], b) for a, b in pairs]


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


def _comparison(study_a: StudyData, a: Cell, study_b: StudyData, b: Cell) -> Comparison:
    _refuse_shared_replies(study_a, a, b)
    sides = {"study_a": a.study, "dataset_a": a.dataset, "study_b": b.study, "dataset_b": b.dataset}
    unlike = [row["problem_id"] for row in study_a.select("unlike_problems", **sides)]
    warnings = [f"{len(unlike)} problems share an id but not their text, and are left out"] if unlike else []
    first_steps = (study_a.every_revision(a).at_step(1), study_b.every_revision(b).at_step(1))
    first, second = (data.take(~np.isin(data.revisions.problem, unlike)) for data in first_steps)
    quantities = {row.pop("quantity"): row for row in differences(first, second)}
    warnings += _unlike_settings(study_a.connection, a, b)
    return Comparison(a, b, compared(first.stated, second.stated), quantities, warnings)


def _unlike_settings(connection: DuckDBPyConnection, a: Cell, b: Cell) -> list[str]:
    stored = dict(connection.execute("select study, settings from studies").fetchall())
    first, second = (json.loads(stored[cell.study]) for cell in (a, b))
    warnings = ["the datasets differ; problems are paired by id"] if a.dataset != b.dataset else []
    if "origin" in first or "origin" in second:
        return [*warnings, "the prompts of imported revisions are not known, and may differ"]
    if _differing(_prompts(first, a), _prompts(second, b)):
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


def _prompts(settings: Record, cell: Cell) -> Record:
    prefix = f"{cell.condition if cell.condition in PARAPHRASES else 'prompts'}."
    inherited = {name.removeprefix(prefix): text for name, text in settings.items() if name.startswith(prefix)}
    own = settings.get(condition_key(cell.condition), {})
    return inherited | {name: text for name, text in own.items() if name in TEMPLATES}
