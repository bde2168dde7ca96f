"""How many rounds are worth paying for, and how answers flow between right and wrong."""

from collections.abc import Iterator
from itertools import pairwise

from alphalaw.report.blocks import Found
from alphalaw.report.columns import address, column
from alphalaw.report.data import ReportData
from alphalaw.report.figures import BLUE, GREEN, GREY, INK, ORANGE, Key, grouped
from alphalaw.report.findings import each, said_of, sharing, together
from alphalaw.report.numbers import counted
from alphalaw.store.results.table import Record

EFFECTS = {
    "helps": "gain{s} from further rounds",
    "harms": "{is} harmed by further rounds",
    "negligible": "end{s} within 5 points of the first accuracy",
    "unclear": "show{s} no clear gain or loss from further rounds",
}
FLOWS = {
    ("was_right", "right"): Key("stays right", BLUE, "area"),
    ("was_wrong", "wrong"): Key("stays wrong", GREY, "area"),
    ("was_wrong", "right"): Key("wrong to right", GREEN, "area"),
    ("was_right", "wrong"): Key("right to wrong", ORANGE, "area"),
}
LEAKS = "had a verifier that was never wrong, which a real loop lacks"
OF_AGENTS = "These figures count each agent's own answer, and not the vote."
TOP = 1.3
"""The height of the picture of flows, in which all the answers together are 1 high."""


def worth(data: ReportData) -> Found:
    """It leads a study whose main cells have several rounds, or have no verdict to be ranked by."""
    cards = [
        card
        for card in data.scored
        if len(data.of_cell("rounds", card)) > 2
        or (card["is_main"] and card["distance"] is None and not card["n_opposed"])
    ]
    rows = data.named(row for card in cards for row in data.of_cell("rounds", card) if row["accuracy"] is not None)
    cells = list(grouped(rows, "label").values())
    lasts = [overall(steps, "accuracy") | _turn_of_flip(data, steps[0]) for steps in cells]
    n_rounds = counted(max((row["step"] for row in rows), default=0), "more round")
    helped = [row for row in lasts if row["effect"] == "helps" and row["step"] > 1]
    counts = (said_of(str(len(part)), said, len(part)) for said, part in sharing(helped, _stop).items())
    stops = [f"Of those that gain, {'; '.join(counts)}."] if helped[1:] else each(helped, _stop)
    return Found(
        {"cells": lasts, "steps": rows, "flows": [point for steps in cells for point in _flows(steps)]},
        together(lasts, lambda row: EFFECTS.get(row["effect"], ""))
        + (stops if lasts[1:] else list(map(_course, lasts))),
        f"and then again in up to {n_rounds}" * any(card["is_main"] for card in cards),
        together(lasts, lambda row: LEAKS * bool(row["is_leaking"])) + [OF_AGENTS] * any(map(data.is_team, lasts)),
    )


def overall(steps: list[Record], accuracy: str) -> Record:
    """The last round's row, with the first one's accuracy as `first_...`, and the round to stop at."""
    first = {f"first_{name}": value for name, value in steps[0].items() if name.startswith((accuracy, "log_loss"))}
    stop = next((row for row in steps if row["is_last_useful"]), steps[-1])
    return steps[-1] | first | {f"first_{accuracy}_of": {"tags": ["round 0"]}, "stop": stop["step"], "steps": steps}


def _turn_of_flip(data: ReportData, cell: Record) -> Record:
    return {name: value for name, value in data.of_cell("scorecard", cell)[0].items() if "turn_of_flip" in name}


def _stop(row: Record) -> str:
    if row["stop"] == row["step"]:
        return f"{{is}} still gaining in round {row['step']}, the last"
    return f"gain{{s}} nothing clear after round {row['stop']}"


def _course(row: Record) -> str:
    first, last = (column(name).rate(row) for name in ("first_accuracy", "accuracy"))
    change = column("total_gain").estimate(row)
    said = f"It is right in {first} at first, and in {last} after round {row['step']}: {change} points"
    flips = [
        f"{sum(step[count] or 0 for step in row['steps']):,} from {rate.replace('_', ' ')}"
        for rate, count in (("wrong_to_right", "n_mended"), ("right_to_wrong", "n_lost"))
        if any(step[f"{rate}_total"] is not None for step in row["steps"])
    ]
    said += f". The rounds turned {' and '.join(flips)}" * bool(flips)
    if row["stop"] == 0 or row["step"] == 1:
        return f"{said}."
    stop, gain = next(step for step in row["steps"] if step["step"] == row["stop"]), column("later_gain")
    later = f": round {stop['later_step']} adds {gain.estimate(stop)} points" if gain.has(stop) else ""
    return f"{said}. {said_of('It', _stop(row))}{later}."


def _flows(steps: list[Record]) -> Iterator[Record]:
    """The outline and the label of each ribbon. Right answers hang from the top, and wrong ones rest on the bottom."""
    for before, after in pairwise(steps):
        n, lost, mended = after["accuracy_total"], after["n_lost"], after["n_mended"]
        kept, missed = after["accuracy_count"] - mended, n - after["accuracy_count"] - lost
        high, low = TOP - kept / n, missed / n
        ribbons = [(kept, high, high), (missed, 0, 0), (mended, low, high - mended / n), (lost, high - lost / n, low)]
        cell, left, width = after | {"group": after["label"]}, before["step"], after["step"] - before["step"]
        for (tags, key), (count, start, end) in zip(FLOWS.items(), ribbons, strict=True):
            if not count:
                continue
            curve = ((t / 10, 3 * (t / 10) ** 2 - 2 * (t / 10) ** 3) for t in range(11))
            edge = [(left + width * (0.02 + 0.96 * t), start + (end - start) * eased) for t, eased in curve]
            for x, y in [*edge, *((x, y + count / n) for x, y in reversed(edge))]:
                yield cell | {"key": key, "outline": left, "step": x, "height": y}
            x, y = edge[5 if start == end else 3]
            label = {"key": Key("", INK, "text"), "text": f"{count:,}", "step": x, "height": y + count / n / 2}
            hover = [f"Round {after['step']}, {key.name}: {count:,} of {n:,}"]
            yield cell | label | {"hover": hover, "address": address(after, *tags, n=count)}
