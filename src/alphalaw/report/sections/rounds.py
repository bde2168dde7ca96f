"""How many rounds of feedback are worth paying for."""

from alphalaw.report.blocks import Section, grid, grouped, percent_with_interval
from alphalaw.report.charts import mark
from alphalaw.report.data import ReportData
from alphalaw.report.figures import ORANGE, Axis, Key, Panel, Plots
from alphalaw.report.findings import IN_FULL, tell
from alphalaw.report.numbers import counted, interval, money, percent, points
from alphalaw.store.results.table import Record

LAST_USEFUL = Key("no later round is clearly better", ORANGE, "ring")
MOST_TICKS = 8
LEAKS = "had a verifier that was never wrong, which a real loop lacks"


def section(data: ReportData) -> Section:
    rows = data.in_order(row for row in data.rows("rounds") if row["accuracy"] is not None)
    cells = grouped(rows, data.labeller(rows))
    firsts = [steps[0] | {"steps": steps} for steps in cells.values()]
    answer = tell(data, firsts, lambda row: (_finding if len(cells) <= IN_FULL else _how_long)(row["steps"]))
    answer += tell(data, firsts, lambda row: LEAKS if any(step["is_leaking"] for step in row["steps"]) else "")
    last = max((row["step"] for row in rows), default=0)
    ticks = {float(step): str(step) for step in range(0, last + 1, 1 + last // MOST_TICKS)}
    return Section(
        "How many rounds are worth it?",
        "Round 0 is before any feedback. A loop that stopped early keeps its last answer.",
        [
            Plots(
                "rounds",
                "Accuracy after each round, with 95% intervals.",
                Axis("Round", ticks=ticks),
                Axis("Right answers", is_percent=True),
                [_panel(label, steps) for label, steps in cells.items()],
            ),
            grid(
                "Each round, with 95% intervals. The gain is in points over the round before, paired by problem.",
                "headline_rounds",
                rows,
                {
                    "Model": data.labeller(rows),
                    "Round": "step",
                    "Accuracy": percent_with_interval("accuracy"),
                    "Gain": lambda row: interval(row, "gain", shown=points),
                    "Mended": "n_mended",
                    "Lost": "n_lost",
                    "Cost": lambda row: money(row["cost_usd"] or None),
                },
            ),
        ],
        answer,
        "Rounds",
    )


def _last_useful(steps: list[Record]) -> Record | None:
    return next((row for row in steps if row["is_last_useful"]), None)


def _how_long(steps: list[Record]) -> str:
    if (best := _last_useful(steps)) is None:
        return "had too few problems to tell"
    if best["step"] == 0:
        return "gain{s} nothing clear from any round"
    if best is steps[-1]:
        return f"{{is}} still gaining at round {best['step']}, the last"
    return f"gain{{s}} nothing clear after round {best['step']}"


def _finding(steps: list[Record]) -> str:
    best = _last_useful(steps)
    shown = {row["step"]: row for row in (best, steps[-1]) if row and row["step"]}
    later = "".join(f", {percent(row['accuracy'])} after round {step}" for step, row in shown.items())
    mended, lost = (sum(row[name] or 0 for row in steps) for name in ("n_mended", "n_lost"))
    return (
        f"{_how_long(steps)}. Accuracy is {percent(steps[0]['accuracy'])} at first{later}. "
        f"The rounds mended {counted(mended, 'wrong answer')} and lost {counted(lost, 'right one')}"
    )


def _panel(label: str, steps: list[Record]) -> Panel:
    marks = [mark(row, "accuracy", Key("the model"), row["step"]) for row in steps]
    marks += [mark({"at": row["accuracy"]}, "at", LAST_USEFUL, row["step"]) for row in steps if row["is_last_useful"]]
    return Panel(label, steps[0], marks)
