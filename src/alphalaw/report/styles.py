"""The colours of the figures, and the style that tells one series of marks from another."""

from dataclasses import dataclass
from typing import Literal

BLUE = "#1f62a8"
ORANGE = "#c8551b"
GREEN = "#1f8a6d"
GREY = "#6b7280"
BLACK = "#111827"
GRID_COLOUR = "#e3e7ec"
PURPLE = "#8d5bb0"
PINK = "#c2407e"
BROWN = "#6b4f3a"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, "#b58900", PINK, "#2aa1c0", BROWN, "#7a9a1e", BLACK)
"""The colours that models, or other series, take in turn."""
DARK_COLOURS = {
    BLUE: "#6aaaf0",
    ORANGE: "#f08d55",
    GREEN: "#4cc3a0",
    GREY: "#98a2b1",
    BLACK: "#e8ecf2",
    GRID_COLOUR: "#2a333f",
    PURPLE: "#bb92dc",
    PINK: "#e879ad",
    BROWN: "#b99a82",
}
"""What each colour becomes on a dark page. A colour that is not listed can be read on either background."""

Shape = Literal["dot", "speck", "ring", "diamond", "square", "cross", "line", "dashes", "area", "text"]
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
