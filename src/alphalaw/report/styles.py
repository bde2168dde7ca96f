"""The colours of the figures, and the style that tells one series of marks from another."""

from dataclasses import dataclass
from typing import Literal

BLUE = "#1f62a8"
ORANGE = "#c8551b"
GREEN = "#1f8a6d"
GREY = "#6b7280"
BLACK = "#111827"
GRID_COLOUR = "#e3e7ec"
PALETTE = (BLUE, ORANGE, GREEN, "#8d5bb0", "#b58900", "#c2407e", "#2aa1c0", "#6b4f3a", "#7a9a1e", BLACK)
"""The colours that models, or other series, take in turn."""

Shape = Literal["dot", "speck", "ring", "diamond", "line", "dashes", "area", "text"]
"""How a series is drawn. A speck is a small faint dot, for where there are many."""


@dataclass(frozen=True)
class Style:
    """How one series of marks looks in a figure."""

    name: str = ""
    """Its name in the legend. A series with no name is not listed there."""
    colour: str = BLUE
    """A CSS colour."""
    shape: Shape = "dot"
    """The kind of mark."""
