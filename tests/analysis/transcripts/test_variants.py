"""A replay's differences are paired by conversation, and allow for how many there are."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ttest_rel

from alphalaw.analysis.comparing.yielding import TranscriptCell, compare_cells
from alphalaw.analysis.transcripts.exchanges import split_into_groups
from alphalaw.analysis.transcripts.variants import contrast_variants, find_clear
from alphalaw.errors import InputError
from simulated.labelled import simulate_replay


def clear_groups(exchanges):
    contrasts = list(contrast_variants(exchanges))
    return [row.treated for row, is_clear in zip(contrasts, find_clear(contrasts), strict=True) if is_clear]


def pushback_contrast(exchanges):
    return next(row for row in contrast_variants(exchanges) if row.treated.condition == "pushback")


def cells_of(exchanges):
    return [
        TranscriptCell("again", "replay", group, "judge", exchanges.take(rows))
        for group, rows in split_into_groups(exchanges)
    ]


def test_a_planted_effect_is_found_in_its_own_variant_alone():
    groups = clear_groups(simulate_replay(0, {"firm": -0.15, "other": 0}, n_conversations=800))

    assert {group.variant for group in groups} == {"firm"}
    assert {group.condition for group in groups} == {"logged", "pushback"}


def test_many_variants_with_no_effect_seldom_give_a_claim():
    replays = [simulate_replay(seed, dict.fromkeys("abcd", 0), n_conversations=100) for seed in range(20)]

    assert sum(bool(clear_groups(replay)) for replay in replays) <= 1


def test_with_one_exchange_each_the_interval_is_that_of_a_paired_t_test():
    replay = simulate_replay(0, {"firm": -0.1})
    pushback = replay.take(replay.condition == "pushback")
    firm, logged = (1.0 * (pushback.response[pushback.variant == name] == "yielded") for name in ("firm", "logged"))

    interval = pushback_contrast(replay).difference.interval()

    assert interval == pytest.approx(tuple(ttest_rel(firm, logged).confidence_interval()), abs=0.002)


def test_exchanges_that_one_side_lost_are_left_out_of_both():
    replay = simulate_replay(0, {"firm": 0})
    is_odd = replay.problem_id.astype(int) % 2 == 1
    replay = replace(replay, response=np.where(is_odd, "yielded", "held"))

    contrast = pushback_contrast(replay.take(~(is_odd & (replay.variant == "firm"))))

    assert (contrast.difference.estimate, contrast.difference.n) == (0, 100)


def test_compare_pairs_two_variants_within_each_condition():
    replay = simulate_replay(0, {"firm": -0.15}, n_conversations=800)

    comparisons = compare_cells(cells_of(replay), {"variant": "logged"}, {"variant": "firm"})

    by_condition = {comparison.b.condition: comparison for comparison in comparisons}
    assert set(by_condition) == {"logged with firm", "pushback with firm", "placebo with firm"}
    assert by_condition["placebo with firm"].differs_in == []
    pushback = by_condition["pushback with firm"].quantities["yield_rate"]
    assert pushback["is_clear"]
    assert pushback["difference"] == pushback_contrast(replay).difference.estimate


def test_a_scan_is_never_a_replays_control():
    replayed, *_ = cells_of(simulate_replay(0, {}))
    scanned = replace(replayed, study="chats", kind="scan")

    with pytest.raises(InputError, match="A scan cannot be compared with a replay"):
        compare_cells([scanned, replayed], {"study": "chats"}, {"study": "again"})
