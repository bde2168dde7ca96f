"""A trace view: one problem's reasoning, part by part, beside the model's belief after each part.

It is mostly text, so only the page shows it, with page/trace_view.html.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from alphalaw.report.rows.row import Row, by_label


@dataclass(frozen=True)
class TraceView:
    """The example traces of a study's models."""

    kind: ClassVar[str] = "trace"

    name: str
    """Its name on the page."""
    caption: str
    """The text under it."""
    how_to_read: str
    """What its lines and bars mean. The page shows this above it."""
    rows: Sequence[Row]
    """An `ExampleCutRow` for each cut, in order."""

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to show."""
        return not self.rows

    @property
    def traces(self) -> dict[str, list[Row]]:
        """The cuts of each trace, by its model's label."""
        return by_label(self.rows)
