"""Convert the rows of the query `cell_revisions`, which `StudyData` runs, into the arrays of a `CellData`.

The rows arrive as an Arrow table whose lists differ in length. Here they are padded into rectangular arrays.
"""

from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.facts import Integers, Objects, RevisionFacts
from alphalaw.analysis.data.signals import Signals
from alphalaw.stats.law import Floats
from alphalaw.stats.resolution import estimate_resolution
from alphalaw.stats.revisions import Mask, Revisions, pad_rows

if TYPE_CHECKING:
    import pyarrow as pa

NESTED_COLUMNS = ("signals", "other_evidence")
"""The columns that hold lists of records or of lists, which numpy cannot take as they are."""
PADDING_BY_KIND = {"b": False, "i": -1, "f": np.nan, "O": ""}
"""The padding for each `numpy.dtype.kind`: booleans, integers, floats and texts."""


def build_cell_data(rows: "pa.Table", cluster_ids: list[str], min_width: int) -> CellData:
    """Build a cell's arrays from its rows.

    Args:
        rows: The result of the query `cell_revisions`.
        cluster_ids: For each row, the id that its problem is counted under.
        min_width: The least K to pad the candidates to.
    """
    columns = {name: rows[name].to_numpy() for name in rows.column_names if name not in NESTED_COLUMNS}
    revisions = Revisions(
        prior=pad_rows(columns["written_prior"], min_width),
        # This column holds the evidence, or equal probabilities where none is known.
        evidence=pad_rows(columns["even_unless_stated"], min_width),
        posterior=pad_rows(columns["written_posterior"], min_width),
        problem=np.array(cluster_ids, dtype=str),
        unlisted=columns["unlisted"],
    )
    width = revisions.prior.shape[1]
    columns |= {
        "true_prior": pad_rows(columns["true_prior"], width),
        "second_prior": pad_rows(columns["second_prior"], width),
        "draws_before": _count_draws(columns["draws_before"], width),
        "draws_after": _count_draws(columns["draws_after"], width),
        "other_evidence": _pad_other_evidence(rows["other_evidence"], revisions.evidence),
    }
    facts = RevisionFacts(**{field.name: columns[field.name] for field in fields(RevisionFacts)})
    signals = Signals(
        **_pad_signals(rows["signals"], width), answer_before=facts.answer_before, answer_after=facts.answer_after
    )
    resolution = estimate_resolution(revisions.take(facts.has_probabilities))
    return CellData(revisions, resolution, facts, signals)


def _count_draws(drawn_indexes: Objects, width: int) -> Integers:
    """Turn each revision's list of drawn candidates into (n, K) counts."""
    is_drawn = pad_rows(drawn_indexes)[..., None] == np.arange(width)
    return np.asarray(is_drawn.sum(axis=1))


def _pad_other_evidence(column: "pa.ChunkedArray", evidence: Floats) -> Floats:
    """Return the (n, V, K) alternatives to the evidence. A revision that has none repeats its own evidence.

    Where a verifier's error rates were estimated, each of the V alternatives is the evidence that results when one of
    those rates is moved to an end of its interval.
    """
    has_entry, entries = _flatten_lists(column, min_length=0)
    alternatives = np.repeat(evidence[:, None], has_entry.shape[1], axis=1)
    alternatives[has_entry] = pad_rows(entries.to_numpy(zero_copy_only=False), evidence.shape[1])
    return alternatives


def _pad_signals(column: "pa.ChunkedArray", width: int) -> dict[str, NDArray[Any]]:
    """Turn each revision's list of signals into one padded array for each field of `Signals`."""
    is_shown, signals = _flatten_lists(column, min_length=1)
    arrays: dict[str, NDArray[Any]] = {"is_shown": is_shown}
    for name in signals.type.names:
        values = signals.field(name).to_numpy(zero_copy_only=False)
        if name == "likelihood":
            values = pad_rows(values, width)[:, :width]
        padded = np.full(is_shown.shape + values.shape[1:], PADDING_BY_KIND[values.dtype.kind], values.dtype)
        padded[is_shown] = values
        arrays[name] = padded
    return arrays


def _flatten_lists(column: "pa.ChunkedArray", min_length: int) -> tuple[Mask, "pa.Array"]:
    """Return a mask of where entries stand once all lists are padded to one length, and those entries in order."""
    lists = column.combine_chunks()
    lengths = lists.value_lengths().to_numpy()
    has_entry = np.arange(lengths.max(initial=min_length)) < lengths[:, None]
    return has_entry, lists.flatten()
