"""How many rounds are worth paying for, and how answers flow between right and wrong."""

from collections.abc import Iterator
from itertools import pairwise

from alphalaw.analysis.rounds.gains import NEGLIGIBLE_GAIN
from alphalaw.report.blocks import Found
from alphalaw.report.columns import address, column
from alphalaw.report.data import ReportData
from alphalaw.report.figures import BLUE, GREEN, GREY, INK, ORANGE, Key, grouped
from alphalaw.report.numbers import counted, listed
from alphalaw.report.sections.changes import is_lone_forecaster
from alphalaw.report.sections.findings import IN_FULL, UNREAD, chance_notes, said_of, sharing, together
from alphalaw.store.results.table import TableRow

SMALL = f"{100 * NEGLIGIBLE_GAIN:g} points"
EFFECTS = {
    "helps": "gain{s} from further rounds",
    "harms": "{is} harmed by further rounds",
    "negligible": f"end{{s}} within {SMALL} of the first accuracy",
    "unclear": "show{s} no clear gain or loss from further rounds",
}
GAINS_BY_STOP_RULE = {
    "key": "end{s} more accurate, but the gain comes from the key",
    "maybe_key": "end{s} more accurate, but the gain may come from the key",
    "favours_right": "end{s} more accurate, in a loop that stops more often on right answers",
}
STOP_RULES = {
    "key": (
        "The loop stops when the key says that an answer is right, and goes on when it is wrong. That raises accuracy "
        "even for a model that only guesses, so do not expect the gain where there is no key."
    ),
    "maybe_key": (
        "No success is ever followed by a failure, as in a loop that stops when the key says so. Such a loop raises "
        "accuracy even for a model that only guesses."
    ),
    "favours_right": (
        "The loop stops more often after a right answer than after a wrong one. That alone can raise accuracy, so a "
        "gain belongs to the whole loop, and does not show that the model's answers improve."
    ),
}
FLOWS = {
    ("was_right", "right"): Key("stays right", BLUE, "area"),
    ("was_wrong", "wrong"): Key("stays wrong", GREY, "area"),
    ("was_wrong", "right"): Key("wrong to right", GREEN, "area"),
    ("was_right", "wrong"): Key("right to wrong", ORANGE, "area"),
}
LEAKS = "had a verifier that was never wrong, which a real loop lacks"
SKIPPED = (
    "Some conversations skip a round. They count there with their answer before, and that round's intervals are wide "
    "enough for any other."
)
OF_AGENTS = "These figures count each agent's own answer, and not the vote."
TOP = 1.3
"""The height of the picture of flows, in which all the answers together are 1 high."""


def build_rounds_section(data: ReportData) -> Found:
    """Say what further rounds do. It leads a study whose main cells have several rounds, or have no verdict."""
    cards = _cards_to_show(data)
    rows = data.named(row for card in cards for row in data.of_cell("rounds", card) if row["accuracy"] is not None)
    steps_by_cell = [steps for steps in grouped(rows, "label").values() if len(steps) > 1]
    cells = [overall(steps, "accuracy") | _turn_of_flip(data, steps[0]) for steps in steps_by_cell]
    flows = [point for steps in steps_by_cell for point in _flows(steps)]

    answer = together(cells, _describe_effect)
    if len(cells) <= IN_FULL:
        for cell in cells:
            answer.append(_describe_course(cell, subject=cell["label"] if len(cells) > 1 else "It"))
    else:
        answer += _count_stops(cells)

    design = ""
    if cells and (data.is_log or any(card["is_main"] for card in cards)):
        design = f"and then again in up to {counted(max(cell['step'] for cell in cells), 'more round')}"
    return Found({"cells": cells, "steps": rows, "flows": flows}, answer, design, list(_notes(data, cells)))


def _cards_to_show(data: ReportData) -> list[TableRow]:
    """Return the scorecard's rows for the cells of this section. Of a log it shows every cell, or none."""

    def belongs_here(card: TableRow) -> bool:
        steps = data.of_cell("rounds", card)
        if len(steps) > 2 or any(step["stop_rule"] == "key" for step in steps):
            return True
        has_no_verdict = card["distance"] is None and not card["n_opposed"]
        return has_no_verdict and (card["is_main"] or data.is_log)

    cards = [card for card in data.with_results if not is_lone_forecaster(data, card)]
    if data.is_log and any(map(belongs_here, cards)):
        return cards
    return list(filter(belongs_here, cards))


def overall(steps: list[TableRow], accuracy: str) -> TableRow:
    """Return the last round's row, with the first one's accuracy as `first_...`, and any round to stop at."""
    first = {f"first_{name}": value for name, value in steps[0].items() if name.startswith((accuracy, "log_loss"))}
    stop = next((row["step"] for row in steps if row["is_last_useful"]), None)
    return steps[-1] | first | {f"first_{accuracy}_of": {"tags": ["round 0"]}, "stop": stop, "steps": steps}


def _turn_of_flip(data: ReportData, cell: TableRow) -> TableRow:
    return {name: value for name, value in data.of_cell("scorecard", cell)[0].items() if "turn_of_flip" in name}


def _describe_effect(cell: TableRow) -> str:
    if cell["total_gain_effect"] == "helps" and cell["stop_rule"]:
        return GAINS_BY_STOP_RULE[cell["stop_rule"]]
    return EFFECTS.get(cell["total_gain_effect"], "")


def _describe_course(cell: TableRow, subject: str) -> str:
    """Return the sentences that give one cell's figures."""
    first = column("first_accuracy").rate(cell)
    last = column("accuracy").rate(cell)
    course = f"{subject} is right in {first} at first, and in {last} after round {cell['step']}"
    gain = column("total_gain")
    if not gain.has(cell):
        sentences = [f"{course}."]
    elif cell["n_unread"] or cell["steps"][0]["n_unread"]:
        sentences = [
            f"{course}, of the answers that were read.",
            f"Where both were read the change is {gain.value(cell)} points, but the unread turns leave it anywhere in "
            f"{gain.interval(cell)}.",
        ]
    else:
        sentences = [f"{course}: {gain.estimate(cell)} points."]

    flips = []
    for rate, count in (("wrong_to_right", "n_mended"), ("right_to_wrong", "n_lost")):
        if any(step[f"{rate}_total"] is not None for step in cell["steps"]):
            flips.append(f"{sum(step[count] or 0 for step in cell['steps']):,} from {rate.replace('_', ' ')}")
    if flips:
        opening = "Between turns that were read, the" if _has_unread(cell) else "The"
        sentences.append(f"{opening} rounds turned {' and '.join(flips)}.")
    if _can_advise(cell):
        sentences.append(_advise_on_stopping(cell))
    return " ".join(sentences)


def _has_unread(cell: TableRow) -> bool:
    return any(step["n_unread"] for step in cell["steps"])


def _can_advise(cell: TableRow) -> bool:
    """Return whether the cell gains over several rounds, so that there is a question of when to stop."""
    return bool(cell["total_gain_effect"] == "helps" and len(cell["steps"]) > 2)


def _advise_on_stopping(cell: TableRow) -> str:
    if cell["stop"] == cell["step"]:
        return f"It is still gaining in round {cell['step']}, the last."
    earlier = [step for step in cell["steps"][:-1] if step["later_gain"] is not None]
    if cell["stop"] is not None:
        advice = f"Stopping after round {cell['stop']} gives up less than {SMALL}"
        examples = [step for step in earlier if step["step"] == cell["stop"]]
    else:
        advice = f"No round is shown to be safe to stop at, since later ones may add {SMALL} or more"
        examples = [step for step in earlier[1:] if step["later_gain_low"] <= 0]
    return f"{advice}: {_describe_later_gain(examples[0])}." if examples else f"{advice}."


def _describe_later_gain(step: TableRow) -> str:
    first = step["step"] + 1
    last = step["later_step"]
    rounds_add = f"round {last} adds" if first == last else f"rounds {first} to {last} together add"
    return f"{rounds_add} {column('later_gain').estimate(step)} points"


def _count_stops(cells: list[TableRow]) -> list[str]:
    """Return one sentence on when the cells that gain could stop."""

    def describe_stop(cell: TableRow) -> str:
        if cell["stop"] is None:
            return "show{s} no round that is safe to stop at"
        if cell["stop"] == cell["step"]:
            return f"{{is}} still gaining in round {cell['step']}, the last"
        return f"give{{s}} up less than {SMALL} by stopping after round {cell['stop']}"

    by_stop = sharing(list(filter(_can_advise, cells)), describe_stop)
    counts = [said_of(str(len(alike)), stop, len(alike)) for stop, alike in by_stop.items()]
    return [f"Of those that gain, {'; '.join(counts)}."] if counts else []


def _notes(data: ReportData, cells: list[TableRow]) -> Iterator[str]:
    for rule, alike in grouped(cells, "stop_rule").items():
        if rule and len(alike) == len(cells):
            yield STOP_RULES[rule]
        elif rule:
            yield f"{listed(cell['label'] for cell in alike)}: {STOP_RULES[rule]}"
    yield from together(cells, lambda cell: LEAKS if cell["is_leaking"] and cell["stop_rule"] != "key" else "")
    if any(map(_has_unread, cells)):
        yield UNREAD
    if any(step["n_skipped"] for cell in cells for step in cell["steps"]):
        yield SKIPPED
    yield from chance_notes(cells, "total_gain", lambda cell: cell["total_gain_effect"] in ("helps", "harms"))
    if any(map(data.is_team, cells)):
        yield OF_AGENTS


def _flows(steps: list[TableRow]) -> Iterator[TableRow]:
    """Yield each ribbon's outline and label. Right answers hang from the top, and wrong ones rest on the bottom."""
    for before, after in pairwise(steps):
        kept, missed, mended, lost = (
            after[name] for name in ("n_stayed_right", "n_stayed_wrong", "n_mended", "n_lost")
        )
        n = kept + missed + mended + lost
        if not n:
            continue
        high = TOP - kept / n
        low = missed / n
        ribbons = [(kept, high, high), (missed, 0, 0), (mended, low, high - mended / n), (lost, high - lost / n, low)]
        cell = after | {"group": after["label"]}
        left = before["step"]
        width = after["step"] - left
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
