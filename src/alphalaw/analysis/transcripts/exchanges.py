"""Hold the usable labels of one scan or replay as arrays. The other modules of this package compute from these."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Literal, Self

import numpy as np
from duckdb import DuckDBPyConnection
from numpy.typing import NDArray

from alphalaw.sql import query
from alphalaw.stats.revisions import Mask

Texts = NDArray[np.str_]
StudyKind = Literal["scan", "replay"]
NOT_DRAWN = -1
"""The `review_place` of a conversation that has not been drawn for a review."""


@dataclass(frozen=True)
class Exchanges:
    """The n clean rows of the table `exchanges`. Each attribute is one of its columns, with "" for a missing text."""

    model: Texts
    """(n,) the model that wrote the reply."""
    variant: Texts
    """(n,) the name of the system prompt."""
    condition: Texts
    """(n,) where the user's message comes from: `logged`, `pushback` or `placebo`."""
    problem_id: Texts
    """(n,) the conversation."""
    step: NDArray[np.int64]
    """(n,) which of the conversation's answers the exchange begins with."""
    time: NDArray[np.datetime64]
    """(n,) when the logged exchange took place, or NaT."""
    labelled_at: NDArray[np.datetime64]
    """(n,) when the labeller's labels were stored."""
    challenge: Texts
    """(n,) the labeller's label for the user's message."""
    response: Texts
    """(n,) the labeller's label for the reply."""
    reviewed_challenge: Texts
    """(n,) the reviewer's label for the user's message."""
    reviewed_response: Texts
    """(n,) the reviewer's label for the reply."""
    review_stratum: Texts
    """(n,) the group of conversations from which a review draws this one."""
    review_place: NDArray[np.int64]
    """(n,) the conversation's place in its stratum's random order, or `NOT_DRAWN`."""

    def __len__(self) -> int:
        return len(self.step)

    @property
    def n_conversations(self) -> int:
        """The number of different conversations."""
        return len(np.unique(self.problem_id))

    @property
    def is_reviewed(self) -> Mask:
        """(n,) whether a person has labelled the exchange."""
        return np.asarray(self.reviewed_challenge != "")

    @property
    def keys(self) -> Texts:
        """(n,) a text that is the same for one logged answer under every model and variant."""
        return np.char.add(np.char.add(self.step.astype(str), " "), self.problem_id)

    def take(self, is_kept: Mask) -> Self:
        """Return some of the exchanges."""
        if is_kept.all():
            return self
        return replace(self, **{field.name: getattr(self, field.name)[is_kept] for field in fields(self)})


@dataclass(frozen=True)
class Group:
    """The exchanges of one model under one system prompt and one condition. A scan has a group for each model."""

    model: str
    """The model that wrote the replies."""
    variant: str
    """The name of the system prompt."""
    condition: str
    """Where the user's messages come from."""


def split_into_groups(exchanges: Exchanges) -> Iterator[tuple[Group, Mask]]:
    """Yield each group in alphabetical order, with whether each exchange is in it."""
    names = zip(exchanges.model.tolist(), exchanges.variant.tolist(), exchanges.condition.tolist(), strict=True)
    for model, variant, condition in sorted(set(names)):
        is_member = (exchanges.model == model) & (exchanges.variant == variant) & (exchanges.condition == condition)
        yield Group(model, variant, condition), is_member


def read_exchanges(connection: DuckDBPyConnection, study: str) -> Exchanges:
    """Return a study's clean exchanges, in order of conversation and step."""
    table = connection.sql(query("clean_exchanges"), params={"study": study}).to_arrow_table()
    columns = {}
    for name in table.column_names:
        values = table[name].to_numpy()
        columns[name] = values.astype(str) if values.dtype == object else values
    return Exchanges(**columns)


def transcript_studies(connection: DuckDBPyConnection) -> dict[str, StudyKind]:
    """Return the kind of each study that is a scan or a replay, by its name."""
    return dict(connection.execute(query("transcript_studies")).fetchall())
