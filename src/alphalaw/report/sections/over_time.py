"""The dated runs of a series."""

from alphalaw.report.blocks import Formatter, Section, grid, grouped, with_interval
from alphalaw.report.charts import mark
from alphalaw.report.data import KEYS, ReportData
from alphalaw.report.figures import Axis, Panel, Plots

QUANTITIES = {"distance": Axis("Distance from Bayes", covers=[0, 0.1]), "alpha": Axis("α", covers=[0, 1], rule=1)}


def section(data: ReportData) -> Section:
    leading = {tuple(row[name] for name in KEYS) for row in data.leading}
    rows = [row for row in data.select("series") if tuple(row[name] for name in KEYS) in leading] if leading else []
    dates = list(dict.fromkeys((row["study"], row["created_at"]) for row in rows))
    places = {study: place for place, (study, _) in enumerate(dates)}
    ticks = {float(places[study]): f"{date:%d %b}" for study, date in (*dates[:1], *dates[-1:])}
    label = data.labeller(rows)
    plots = [
        Plots(
            f"{name}_over_time",
            f"{axis.title} over time, with 95% intervals.",
            Axis("Run", ticks=ticks),
            axis,
            [
                Panel(
                    text,
                    part[-1],
                    [mark(row, name, x=places[row["study"]], filters={"study": row["study"]}) for row in part],
                )
                for text, part in grouped(rows, label).items()
            ],
        )
        for name, axis in QUANTITIES.items()
        if len(dates) > 1
        and any(row[name] is not None for row in rows if name == "distance" or row["role"] == "baseline")
    ]
    columns: dict[str, Formatter] = {
        "Model": label,
        "Run": "study",
        "Distance [95%]": with_interval("distance"),
        "α [95%]": with_interval("alpha"),
    }
    return Section(
        "Has it changed?",
        "Every run of this series bought fresh replies to the same problems. To test for a change, use alphalaw check.",
        [*plots, grid("Each run.", "series", rows if len(dates) > 1 else [], columns)],
        short="Over time",
    )
