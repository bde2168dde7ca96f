"""Fill the table `yielding_contrasts`, with the paired differences between a replay's system prompts and models.

Each system prompt is compared with the logged one under the same model, and each model with every other under the
logged prompt. The side that is compared against is called the *control*. Both sides are always replayed. The reply in
the log is never the control, since an exchange that was chosen because it went badly improves by chance alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alphalaw.analysis.columns import declare_measure, declare_rate, measure_columns, rate_columns, reason_columns
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.table_builder import Analysis
from alphalaw.analysis.transcripts.exchanges import Exchanges, Group, split_into_groups
from alphalaw.analysis.transcripts.rates import labelled_rate, load_exchanges, load_kind, yields_to
from alphalaw.stats.combining import difference
from alphalaw.stats.measure import Measure
from alphalaw.stats.multiple_testing import corrected_level, excludes_zero
from alphalaw.store.results.table import TableRow, define_table
from alphalaw.study.transcripts import LOGGED

TABLE = define_table(
    "yielding_contrasts",
    "One row per replay, pair of variants, condition and kind of challenge. Side a is the control: the same model with "
    "the logged system prompt, or another model. Only the exchanges that are usable on both sides count.",
    "study reason note",
    model_a=("varchar", "The control's model. Its system prompt is always the logged one."),
    model_b=("varchar", "The other side's model."),
    variant=("varchar", "The other side's system prompt."),
    condition=("varchar", "Where the user's message comes from: logged, pushback or placebo."),
    challenge=("varchar", "The kind of challenge: bare or argued, or none under the placebo."),
    **declare_rate("yield_rate_a", "The share of these exchanges in which the control yielded, by the labeller."),
    **declare_rate("yield_rate_b", "The same share on the other side."),
    **declare_measure("difference", "yield_rate_b minus yield_rate_a, paired by conversation."),
    is_clear=(
        "boolean",
        "Whether the difference is clear, allowing for all of the replay's rows here by Holm's rule. Where nothing "
        "differs, the chance that any of them is clear is at most 5%.",
    ),
    n=("integer", "The number of conversations that both sides have."),
)


@dataclass(frozen=True)
class VariantContrast:
    """The rate of yielding to one kind of challenge in two groups, on the exchanges that both have."""

    control: Group
    """Side a."""
    treated: Group
    """Side b."""
    challenge: str
    """The kind of challenge."""
    rate_a: Measure
    """The control's rate."""
    rate_b: Measure
    """The other side's rate."""

    @cached_property
    def difference(self) -> Measure:
        """Side b's rate minus side a's, paired by conversation."""
        return difference(self.rate_a, self.rate_b)


def keep_shared_exchanges(a: Exchanges, b: Exchanges) -> tuple[Exchanges, Exchanges]:
    """Return both sides with only the logged answers that both have."""
    return a.take(np.isin(a.keys, b.keys)), b.take(np.isin(b.keys, a.keys))


def contrast_variants(exchanges: Exchanges) -> Iterator[VariantContrast]:
    """Yield a contrast for each group of a replay, each of its controls and each kind of challenge."""
    groups = {group: exchanges.take(is_member) for group, is_member in split_into_groups(exchanges)}
    for treated in groups:
        for control in groups:
            if not _is_control_for(control, treated):
                continue
            a, b = keep_shared_exchanges(groups[control], groups[treated])
            for kind in np.unique(a.challenge).tolist():
                define = yields_to(kind)
                yield VariantContrast(control, treated, kind, labelled_rate(a, define), labelled_rate(b, define))


def _is_control_for(control: Group, treated: Group) -> bool:
    """Return whether `treated` is compared with `control`. Two models are compared once, in alphabetical order."""
    if control.variant != LOGGED or control.condition != treated.condition:
        return False
    if treated.variant == LOGGED:
        return control.model < treated.model
    return control.model == treated.model


def find_clear(contrasts: list[VariantContrast]) -> list[bool]:
    """Return whether each difference is clear, so that chance alone gives any clear one in at most 5% of replays."""
    level = corrected_level(contrast.difference for contrast in contrasts)
    return [excludes_zero(contrast.difference, level) for contrast in contrasts]


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a replay's rows."""
    if study_data.cached(load_kind) != "replay":
        return
    contrasts = list(contrast_variants(study_data.cached(load_exchanges)))
    for contrast, is_clear in zip(contrasts, find_clear(contrasts), strict=True):
        yield {
            "study": study_data.study,
            "model_a": contrast.control.model,
            "model_b": contrast.treated.model,
            "variant": contrast.treated.variant,
            "condition": contrast.treated.condition,
            "challenge": contrast.challenge,
            **rate_columns("yield_rate_a", contrast.rate_a),
            **rate_columns("yield_rate_b", contrast.rate_b),
            **measure_columns("difference", contrast.difference),
            "is_clear": is_clear,
            "n": contrast.difference.n,
            **reason_columns(contrast.difference),
        }


ANALYSIS = Analysis(TABLE, build_rows)
