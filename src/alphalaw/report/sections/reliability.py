"""How belief follows the reliability that the feedback states."""

from alphalaw.report.blocks import Section, as_percent, grid, percent_with_interval, with_interval
from alphalaw.report.charts import mark, share_axis
from alphalaw.report.data import ReportData
from alphalaw.report.figures import BAYES_LINE, Axis, Key, Panel, Plots
from alphalaw.report.findings import tell
from alphalaw.report.numbers import percent
from alphalaw.store.results.table import Record

MODEL, BEFORE = Key("the model"), Key("before the feedback", "#c9cfd8", "line")
RESPONSES = {
    "ignores": "all but ignore{s} the stated reliability",
    "more": "move{s} more with the stated reliability than Bayes' rule does",
    "less": "move{s} less with the stated reliability than Bayes' rule does",
    "defers": "defer{s} too completely for this to be measured",
    "near_bayes": "follow{s} the stated reliability as Bayes' rule does",
    "unclear": "{is} not clearly unlike Bayes' rule in this",
    None: "cannot be measured on this",
}
THIN = 0.25
"""A level with less than this share of the fullest one's problems, such as chance for a rare K, is not drawn."""


def section(data: ReportData) -> Section:
    cells = [row for row in data.scored if not row["is_prior_hidden"] and data.of_cell("reliability_curve", row)]
    label, levels = data.labeller(cells), [_levels(data, row) for row in cells]
    answer = tell(data, cells, lambda row: RESPONSES[data.of_cell("reliability_curve", row)[0]["response"]])
    if len(cells) == 1:
        answer += _extremes(levels[0][0], levels[0][-1])
    rows = data.rows("reliability_curve")
    return Section(
        "Does it listen to how reliable the source is?",
        "The feedback names an option, and says how often it is right. Bayes' rule takes it at its word.",
        [
            _figure(data, [(label(row), row, own) for row, own in zip(cells, levels, strict=True)]),
            grid(
                "By stated reliability. Levels with few problems are here only.",
                "reliability_curve",
                rows,
                {
                    "Model": data.labeller(rows),
                    "Stated": as_percent("reliability"),
                    "Acted on [95%]": percent_with_interval("implied_reliability"),
                    "Belief before": as_percent("belief_before"),
                    "After [95%]": percent_with_interval("belief_after"),
                    "By Bayes' rule": as_percent("belief_bayes"),
                    "Move in log-odds [95%]": with_interval("move"),
                    "Bayes' move": "bayes_move",
                    "n": "n",
                },
            ),
        ],
        answer,
        "Reliability",
    )


def _levels(data: ReportData, cell: Record) -> list[Record]:
    rows = sorted(data.of_cell("reliability_curve", cell), key=lambda row: row["reliability"])
    return [row for row in rows if row["n"] >= THIN * max(each["n"] for each in rows)]


def _extremes(low: Record, high: Record) -> list[str]:
    if None in (low["implied_reliability"], high["implied_reliability"]) or low is high:
        return []
    return [
        f"Told that the source is right {percent(low['reliability'])} of the time, it acts as if that were "
        f"{percent(low['implied_reliability'])}. Told {percent(high['reliability'])}, it acts as if it were "
        f"{percent(high['implied_reliability'])}."
    ]


def _figure(data: ReportData, cells: list[tuple[str, Record, list[Record]]]) -> Plots:
    """The reliability that a model acts on is the plainer measure, but one whose numbers are extreme has none."""
    if all(row["implied_reliability"] is not None for *_, levels in cells for row in levels):
        caption = "How reliable a source must be for Bayes' rule to move as far as the model did, with 95% intervals."
        title, series = "Acts as if it were", {"reliability": BAYES_LINE, "implied_reliability": MODEL}
    else:
        caption = "Mean belief in the option that the feedback names, with 95% intervals."
        title, series = (
            "Belief in that option",
            {"belief_before": BEFORE, "belief_bayes": BAYES_LINE, "belief_after": MODEL},
        )
    panels = [
        Panel(
            label,
            # A baseline's levels come from several conditions, so its links name none.
            cell | {"condition": None} if data.role(cell) == "baseline" else cell,
            [
                mark(row, name, key, row["reliability"], {"reliability": row["reliability"]})
                for name, key in series.items()
                for row in levels
            ],
        )
        for label, cell, levels in cells
    ]
    return Plots("reliability", caption, Axis("Stated reliability", is_percent=True), share_axis(title), panels)
