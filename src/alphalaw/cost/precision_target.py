"""Deciding whether a study under `--precision` needs more problems, and how many.

The squared half-width of an interval after n problems is modelled as

    half_width² = irreducible² + c / n

The irreducible part comes from the spread between wordings, from rounding and from unusable replies, so more problems
do not shrink it. Only the width of an interval decides, never its estimate. The module `precision` runs the problems,
a block at a time.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil, inf, isfinite, sqrt
from typing import TYPE_CHECKING

from alphalaw.store.ledger.studies import Cell

if TYPE_CHECKING:
    # This loads the estimators, which a study of fixed size does not need until its replies are in.
    from alphalaw.analysis.comparing.precision import Precision

BLOCK = 24
"""A study grows by multiples of about this many problems."""
FIRST_SIZE = 2 * BLOCK
GIVE_UP_SIZE = 120
"""If there is no two-sided interval after this many problems, more are not expected to give one."""
MAX_IRREDUCIBLE_SHARE = 0.6
"""Once the irreducible part is more than this share of the squared half-width, more problems do little."""
OVERESTIMATE_MARGIN = 10
"""An estimate from n problems of how many are needed may be too high by the share OVERESTIMATE_MARGIN / sqrt(n)."""
STEP_SHARE = 0.7
"""A target grows by this share of the problems that it seems to lack, since that number is only a rough estimate."""
MAX_GROWTH_FACTOR = 2
PERMANENT_REASONS = ("not_in_design", "no_verdict")
"""The reasons for a missing quantity that more problems cannot change."""


@dataclass
class PrecisionTarget:
    """A group of cells that grow together until one interval is narrow enough.

    They are the cells of one dataset, elicitation and model. If models debate, all of them share one target.
    """

    main_cell: Cell
    """The cell whose condition is measured for the interval."""
    max_sizes: dict[Cell, int]
    """The most problems that each cell may cover."""
    half_width: float
    """The aim: half the width of the 95% interval."""
    block: int
    """The size is a multiple of this, so that each of the main cell's wordings is used equally often."""
    quantity: str | None = None
    """What must be precise. By default it is the main cell's prior weight and evidence weight, or a baseline's α."""
    size: int = 0
    """How many problems the cells cover now."""

    def __post_init__(self) -> None:
        self.size = self.round_to_blocks(FIRST_SIZE)

    @property
    def max_size(self) -> int:
        """The most problems that the dataset and the study's limit allow."""
        return self.max_sizes[self.main_cell]

    @property
    def sizes(self) -> dict[Cell, int]:
        """How many problems each cell covers now."""
        return {cell: min(max_size, self.size) for cell, max_size in self.max_sizes.items()}

    @property
    def label(self) -> str:
        """The target's name in messages, such as "vote_gain of a and b on gsm8k"."""
        models = " and ".join(dict.fromkeys(cell.model for cell in self.max_sizes))
        subject = f"{models} on {self.main_cell.dataset}"
        return f"{self.quantity} of {subject}" if self.quantity else subject

    def round_to_blocks(self, n_problems: float) -> int:
        """Round a number of problems up to whole blocks, within the most that are allowed."""
        n_blocks = ceil(min(n_problems, self.max_size) / self.block)
        return min(n_blocks * self.block, self.max_size)

    def estimate_size_for_aim(self, measured: Precision, n_problems: int) -> float:
        """Return how many problems would reach the aim, given the precision after `n_problems`."""
        # Without this bound, an irreducible part near the aim would give an infinite or negative number.
        irreducible = min(measured.irreducible, sqrt(MAX_IRREDUCIBLE_SHARE) * self.half_width)
        return n_problems * (measured.half_width**2 - irreducible**2) / (self.half_width**2 - irreducible**2)

    def estimate_final_size(self, measured: Precision, n_problems: int) -> float:
        """Return after how many problems the aim is reached or, if it cannot be, the width is mostly irreducible."""
        if measured.irreducible <= self.half_width:
            return self.estimate_size_for_aim(measured, n_problems)
        # Each ratio is (c / n) / irreducible², which falls in proportion to 1 / n.
        reducible_ratio_now = measured.half_width**2 / measured.irreducible**2 - 1
        reducible_ratio_at_stop = 1 / MAX_IRREDUCIBLE_SHARE - 1
        return n_problems * reducible_ratio_now / reducible_ratio_at_stop

    def grow(self, measured: Precision | None) -> None:
        """Raise the size by at least one block, and to at most about twice what it is."""
        new_size: float = MAX_GROWTH_FACTOR * self.size
        if measured:
            n_missing = self.estimate_final_size(measured, self.size) - self.size
            new_size = min(self.size + STEP_SHARE * n_missing, new_size)
        self.size = self.round_to_blocks(max(new_size, self.size + 1))

    def reason_to_stop(self, measured: Precision | None) -> str | None:
        """Say why no more problems should be added, given the precision at the current size, or return None."""
        width = measured.half_width if measured else inf
        if width <= self.half_width:
            return (
                f"stopped at {self.size} problems. The interval is ±{width:.3f}, which is within the aim of "
                f"±{self.half_width:g}"
            )

        has_tried_enough = self.size >= min(GIVE_UP_SIZE, self.max_size)
        if self.quantity and measured and measured.missing:
            if has_tried_enough or measured.missing.reason in PERMANENT_REASONS:
                return f"stopped at {self.size} problems, because it cannot be estimated: {measured.missing.note}"
            return None
        if measured and isfinite(width):
            return self._explain_unreachable_aim(measured)
        if has_tried_enough:
            return (
                f"stopped at {self.size} problems, because its weights cannot be bounded on both sides. The model is "
                "too sure or too obedient here, or its replies are unusable, so more problems would not help. Try "
                "--dataset base-rates or --elicitation logprobs"
            )
        return None

    def _explain_unreachable_aim(self, measured: Precision) -> str | None:
        """Say why an interval that is still too wide will not get narrow enough, or return None if it may."""
        width = measured.half_width
        is_mostly_irreducible = measured.irreducible**2 > MAX_IRREDUCIBLE_SHARE * width**2
        if measured.irreducible > self.half_width and is_mostly_irreducible:
            return (
                f"stopped at {self.size} problems with an interval of ±{width:.3f}. More problems cannot narrow it "
                f"below about ±{measured.irreducible:.2f}, because of the spread between wordings, the rounding of "
                "the probabilities and any unusable replies. Try more wordings, --elicitation logprobs or a higher "
                "max_tokens"
            )

        size_for_aim = self.estimate_size_for_aim(measured, self.size)
        need = f"Reaching ±{self.half_width:g} would take about {size_for_aim:,.0f} problems"
        if self.size >= self.max_size:
            return (
                f"stopped with an interval of ±{width:.3f} after all {self.size} problems that the dataset and "
                f"--limit allow. {need}"
            )

        final_size = min(size_for_aim, self.estimate_final_size(measured, self.size))
        if final_size > self.max_size * (1 + OVERESTIMATE_MARGIN / sqrt(self.size)):
            return (
                f"stopped at {self.size} problems with an interval of ±{width:.3f}. {need}, and the dataset and "
                f"--limit allow {self.max_size:,}. Ask for less precision, or leave out --precision to measure them "
                "all"
            )
        return None
