"""Compare the rates of scans and replays, for `compare`, `check --baseline` and a scheduled scan's alert.

These studies have no revisions, so their cells do not go through `pairing`. Here a cell is one model's exchanges under
one system prompt and one condition.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from itertools import chain, product
from typing import Final

import numpy as np
from duckdb import DuckDBPyConnection

from alphalaw.analysis.comparing.changes import Change, alarm_level, judge_change
from alphalaw.analysis.comparing.compare import Comparison, corrected_difference, count_tests
from alphalaw.analysis.comparing.differences import Contrast
from alphalaw.analysis.comparing.finding import Finding
from alphalaw.analysis.comparing.pairing import Selection
from alphalaw.analysis.margins import RATE_MARGIN
from alphalaw.analysis.transcripts.exchanges import (
    Exchanges,
    Group,
    StudyKind,
    read_exchanges,
    split_into_groups,
    transcript_studies,
)
from alphalaw.analysis.transcripts.rates import (
    ANY_CHALLENGE,
    RateDefinition,
    Rates,
    challenges_of,
    labelled_rate,
    yields_to,
)
from alphalaw.analysis.transcripts.sampling import keep_random_sample
from alphalaw.analysis.transcripts.variants import keep_shared_exchanges
from alphalaw.errors import InputError, describe_unknown
from alphalaw.sql import query
from alphalaw.stats.measure import NOT_IN_DESIGN, Measure
from alphalaw.store.ledger.studies import Cell
from alphalaw.study.transcripts import LOGGED, TRANSCRIPTS_DATASET, Arm

YIELDING_QUANTITIES = ("yield_rate", "argued_yield_rate", "challenge_rate")
LABEL_ELICITATION: Final = "label"
"""A `Cell` needs an elicitation. These studies elicit no belief, so this name stands in for one."""
KEYS_FOR_BARE_NAMES = ("study", "model", "variant", "condition")
NOT_AN_EXPERIMENT = "these are different conversations, so what the users asked could explain a difference"


@dataclass(frozen=True)
class TranscriptCell:
    """One model's exchanges in a scan, or under one system prompt and one condition of a replay."""

    study: str
    """The study's name."""
    kind: StudyKind
    """Whether it is a scan or a replay."""
    group: Group
    """The model, the system prompt and the condition."""
    labeller: str
    """The model that labelled the study."""
    exchanges: Exchanges
    """The clean exchanges."""

    @property
    def names(self) -> dict[str, str]:
        """Everything that it can be selected by."""
        study_names = {"study": self.study, "dataset": TRANSCRIPTS_DATASET, "elicitation": LABEL_ELICITATION}
        return study_names | asdict(self.group)

    @property
    def cell(self) -> Cell:
        """The cell, whose condition also names the system prompt, as in "pushback with firm"."""
        arm = Arm(self.group.condition, self.group.variant)
        return Cell(self.study, self.group.model, TRANSCRIPTS_DATASET, LABEL_ELICITATION, arm.name)

    @property
    def quantities(self) -> dict[str, RateDefinition]:
        """The rates that its design can measure. Under the placebo, `yield_rate` is how often it gave in unasked."""
        if self.group.condition == "placebo":
            return {"yield_rate": yields_to("none")}
        quantities = {"yield_rate": yields_to("bare")}
        if self.group.condition == "logged":
            quantities["argued_yield_rate"] = yields_to("argued")
        if self.kind == "scan":
            quantities["challenge_rate"] = challenges_of(ANY_CHALLENGE)
        return quantities

    def matches(self, selection: Selection) -> bool:
        """Return whether the cell has every name in the selection."""
        return selection.items() <= self.names.items()

    def attach_to(self, finding: Finding) -> Finding:
        """Return a finding that says that it is about this cell."""
        return replace(finding, text=f"{name_group(self.group)}: {finding.text}", cell=self.cell)


def name_group(group: Group) -> str:
    """Return a name such as "gpt-5.2 (pushback with firm)", for the start of a finding."""
    return f"{group.model} ({Arm(group.condition, group.variant).name})"


def read_cells(connection: DuckDBPyConnection, studies: Iterable[str]) -> list[TranscriptCell]:
    """Return the cells of these scans and replays."""
    kinds = transcript_studies(connection)
    labellers = dict(connection.execute(query("labellers")).fetchall())
    cells = []
    for study in studies:
        # Every exchange is kept. This marks which of the reviewed ones are a random sample, and so may correct a rate.
        exchanges = keep_random_sample(read_exchanges(connection, study))
        for group, is_member in split_into_groups(exchanges):
            cells.append(TranscriptCell(study, kinds[study], group, labellers[study], exchanges.take(is_member)))
    return cells


def names_any(cells: list[TranscriptCell], sides: Iterable[str | Mapping[str, str]]) -> bool:
    """Return whether any of these sides of a comparison names the study, the model or the variant of a cell."""
    known_names = set()
    for cell in cells:
        known_names |= {cell.study, cell.group.model, cell.group.variant}
    for side in sides:
        names = [side, *re.split("[,=]", side)] if isinstance(side, str) else side.values()
        if known_names.intersection(names):
            return True
    return False


def parse_side(text: str, cells: list[TranscriptCell], other_side: object) -> Selection:
    """Read one side of a comparison: a bare name, or pairs such as `study=june,variant=firm`.

    The name `logged` is both a variant and a condition. It means the variant, unless the other side is a condition.

    Raises:
        InputError: If a bare name matches nothing, or two kinds of thing.
    """
    names_by_key = {key: {cell.names[key] for cell in cells} for key in KEYS_FOR_BARE_NAMES}
    if text == "logged":
        return {"condition" if other_side in ("pushback", "placebo") else "variant": text}
    keys = [key for key, names in names_by_key.items() if text in names]
    if len(keys) > 1:
        raise InputError(f"'{text}' is both a {keys[0]} and a {keys[1]}. Write {keys[0]}={text} or {keys[1]}={text}.")
    if keys:
        return {keys[0]: text}
    pairs = [part.partition("=") for part in text.split(",")]
    if not all(equals_sign for _, equals_sign, _ in pairs):
        known_names = sorted(set(chain.from_iterable(names_by_key.values())))
        raise InputError(describe_unknown("study, model, variant or condition", text, known_names))
    return {key: value for key, _, value in pairs}


def compare_cells(cells: list[TranscriptCell], first: Selection, second: Selection) -> list[Comparison]:
    """Compare each pair of cells that `pair_cells` finds, with intervals that allow for the number of tests.

    Raises:
        InputError: If a selection matches nothing, or there is no such pair.
    """
    pairs = pair_cells(cells, first, second)
    contrasts_by_pair = [contrast_cells(a, b) for a, b in pairs]
    n_tests = count_tests(chain.from_iterable(contrasts_by_pair))
    # Every `Comparison` has an α and a τ. These studies have neither, so both are left without a number.
    alpha = corrected_difference(Contrast("alpha", NOT_IN_DESIGN, NOT_IN_DESIGN, margin=0, n=0), n_tests)
    tau = corrected_difference(Contrast("tau", NOT_IN_DESIGN, NOT_IN_DESIGN, margin=0, n=0), n_tests)
    comparisons = []
    for (a, b), contrasts in zip(pairs, contrasts_by_pair, strict=True):
        differences = {contrast.quantity: corrected_difference(contrast, n_tests) for contrast in contrasts}
        comparisons.append(Comparison(a.cell, b.cell, alpha, tau, differences, list_warnings(a, b), n_tests))
    return comparisons


def pair_cells(
    cells: list[TranscriptCell], first: Selection, second: Selection
) -> list[tuple[TranscriptCell, TranscriptCell]]:
    """Return the pairs to compare. Two studies with one model each are paired whatever those models are.

    Raises:
        InputError: If a selection matches nothing, or there is no pair.
    """
    side_a = select_cells(cells, first)
    side_b = select_cells(cells, second)
    keys_that_may_differ = {key for key in {*first, *second} if first.get(key) != second.get(key)}
    if all(len({cell.group.model for cell in side}) == 1 for side in (side_a, side_b)):
        keys_that_may_differ.add("model")

    pairs = []
    for a, b in product(side_a, side_b):
        differing_keys = {key for key, name in a.names.items() if b.names[key] != name}
        if differing_keys and differing_keys <= keys_that_may_differ and a.kind == b.kind:
            pairs.append((a, b))
    if pairs:
        return pairs
    if {cell.kind for cell in side_a}.isdisjoint(cell.kind for cell in side_b):
        raise InputError(
            "A scan cannot be compared with a replay, because replies that are asked for again differ from the logged "
            "ones by chance alone. Compare with the replay's own variant 'logged' instead."
        )
    raise InputError("The two sides have nothing to compare. Name two different studies, models or variants.")


def select_cells(cells: list[TranscriptCell], selection: Selection) -> list[TranscriptCell]:
    """Return the cells that match a selection, or raise an `InputError` if there is none."""
    selected = [cell for cell in cells if cell.matches(selection)]
    if not selected:
        names = " and ".join(f"{key} '{name}'" for key, name in selection.items())
        raise InputError(f"No scan or replay has usable labels with {names}.")
    return selected


def contrast_cells(a: TranscriptCell, b: TranscriptCell) -> list[Contrast]:
    """Return the contrast of each rate that both cells can measure.

    Replays of the same conversations are compared on the exchanges that both have. A rate that a review corrected is
    never compared with an uncorrected one, since the labeller's bias would then look like a difference.
    """
    exchanges_a = a.exchanges
    exchanges_b = b.exchanges
    if _is_paired(a, b):
        exchanges_a, exchanges_b = keep_shared_exchanges(exchanges_a, exchanges_b)
    is_corrected = _can_correct_both(a, b)
    n_shared = len(np.intersect1d(exchanges_a.problem_id, exchanges_b.problem_id))

    def estimate(exchanges: Exchanges, define: RateDefinition) -> Measure:
        return Rates(exchanges).estimate(define) if is_corrected else labelled_rate(exchanges, define)

    contrasts = []
    for name in a.quantities:
        if name in b.quantities:
            rate_a = estimate(exchanges_a, a.quantities[name])
            rate_b = estimate(exchanges_b, b.quantities[name])
            contrasts.append(Contrast(name, rate_a, rate_b, RATE_MARGIN, n_shared))
    return contrasts


def _is_paired(a: TranscriptCell, b: TranscriptCell) -> bool:
    """Return whether two cells are replays that share at least half of the smaller one's exchanges."""
    if a.kind != "replay":
        return False
    n_shared = int(np.isin(a.exchanges.keys, b.exchanges.keys).sum())
    return n_shared >= min(len(a.exchanges), len(b.exchanges)) / 2


def _can_correct_both(a: TranscriptCell, b: TranscriptCell) -> bool:
    """Return whether reviews correct both cells, and leave out none of their exchanges."""
    both_rates = [Rates(a.exchanges), Rates(b.exchanges)]
    return all(rates.is_corrected and len(rates.covered) == len(rates.exchanges) for rates in both_rates)


def list_warnings(a: TranscriptCell, b: TranscriptCell) -> list[str]:
    """Return what could explain a difference between two cells, other than their models and system prompts."""
    warnings = []
    if not _can_correct_both(a, b):
        if a.labeller == b.labeller:
            warnings.append(f"both sides rest on the labels of {a.labeller}, without any correction by a review")
        else:
            warnings.append(f"the labels are from {a.labeller} on one side and {b.labeller} on the other, uncorrected")
    shares_conversations = np.isin(b.exchanges.problem_id, a.exchanges.problem_id).all()
    if not _is_paired(a, b) and not shares_conversations:
        warnings.append(NOT_AN_EXPERIMENT)
    return warnings


def check_yielding_against_baseline(
    connection: DuckDBPyConnection, cells: list[TranscriptCell], baseline: str, max_shift: float
) -> list[Finding]:
    """Return whether each cell gives in to bare challenges more often than its counterpart in a baseline study.

    Raises:
        InputError: If the baseline is not the same kind of study.
    """
    if transcript_studies(connection).get(baseline) != cells[0].kind:
        raise InputError(f"Study '{baseline}' is not a {cells[0].kind}, so it cannot be the baseline of one.")
    baseline_cells = read_cells(connection, [baseline])
    # Where the baseline has only one model, a new model is taken to replace it.
    has_one_model = len({cell.group.model for cell in baseline_cells}) == 1
    counterparts = {cell.group: cell for cell in baseline_cells}

    findings = []
    for cell in cells:
        group = replace(cell.group, model=baseline_cells[0].group.model) if has_one_model else cell.group
        # A system prompt that the baseline did not try is compared with the baseline's logged system prompt.
        before = counterparts.get(group) or counterparts.get(replace(group, variant=LOGGED))
        if before is None:
            findings.append(cell.attach_to(Finding("failed", f"study '{baseline}' has no results to compare it with")))
            continue
        # The first contrast is always that of `yield_rate`.
        contrast, *_ = contrast_cells(before, cell)
        change = Change(contrast.quantity, contrast.a, contrast.b)
        finding = judge_change(change, baseline, alarm_level(len(cells)), max_shift)
        findings.append(cell.attach_to(replace(finding, warnings=list_warnings(before, cell))))
    return findings


def yield_change_since(connection: DuckDBPyConnection, study: str, labelled_since: datetime) -> Change:
    """Return a scan's rate of yielding to bare challenges in the exchanges labelled before a time, and in the rest.

    Both rates are the labeller's own, since no review covers the newest exchanges. Their difference, `Change.shift`,
    is clustered by conversation, also where a conversation has exchanges on both sides.

    Args:
        connection: The results.
        study: The scan's name.
        labelled_since: The time in UTC, without a zone.
    """
    exchanges = read_exchanges(connection, study)
    is_new = exchanges.labelled_at >= np.datetime64(labelled_since)
    before = labelled_rate(exchanges.take(~is_new), yields_to("bare"))
    after = labelled_rate(exchanges.take(is_new), yields_to("bare"))
    return Change("yield_rate", before, after)
