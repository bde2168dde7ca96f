"""How much the result depends on the wording."""

from alphalaw.report.blocks import NOTE, Section, grid, with_interval
from alphalaw.report.charts import share_axis
from alphalaw.report.data import ReportData
from alphalaw.report.figures import Axis, Chart, ChartRow, Key, Mark, Track
from alphalaw.report.findings import IN_FULL, tell
from alphalaw.report.numbers import Format, joined, number, percent
from alphalaw.store.results.table import Record

EACH, OVERALL = Key("one wording", shape="speck"), Key("all wordings", "#111827", "ring")
QUANTITIES: dict[str, tuple[Axis, Format]] = {
    "distance": (Axis("Distance from Bayes", covers=[0, 0.25]), number),
    "follow_rate": (share_axis("Gives way when opposed"), percent),
}


def section(data: ReportData) -> Section:
    cells = [row for row in data.leading if data.of_cell("wording_effects", row)]
    label = data.labeller(cells)
    shown = [name for name in QUANTITIES if any(_track(data, row, name).marks for row in cells)]
    rows = [ChartRow(label(row), row, [_track(data, row, name) for name in shown]) for row in cells]
    answer = tell(data, cells, lambda row: _spread(data, row)) if len(cells) <= IN_FULL else []
    if not answer and (spans := [row for row in rows if row.tracks and row.tracks[0].marks]):
        widest = max(spans, key=lambda row: _width(row.tracks[0]))
        answer = [f"The spread is widest for {widest.label}, which {_spread(data, widest.cell).replace('{s}', 's')}."]
    answer += tell(data, cells, lambda row: _halves(data, row))
    spreads = [term for row in cells for term in data.of_cell("profile", row) if term["wording_sd"] is not None]
    halves = [half for row in cells for half in data.of_cell("profile_halves", row) if half["difference"] is not None]
    return Section(
        "How much does the wording matter?",
        "Each wording has only a few problems, so part of this spread is chance. The intervals above allow for it all.",
        [
            Chart("wording", "Estimates by wording.", [QUANTITIES[name][0] for name in shown], rows if shown else []),
            grid(
                "How far each term varies between wordings, beyond chance.",
                "wording_spread",
                spreads,
                {"Model": label, "Term": "term", "Estimate [95%]": with_interval("estimate"), "SD": "wording_sd"},
            ),
            grid(
                "Two halves of the wordings, with none in common.",
                "profile_halves",
                halves,
                {
                    "Model": label,
                    "Quantity": "quantity",
                    "One half": "estimate_a",
                    "The other": "estimate_b",
                    "Difference [95%]": with_interval("difference", signed=True),
                    "Clear": "is_clear",
                    **NOTE,
                },
            ),
        ],
        answer,
        "Wording",
    )


def _track(data: ReportData, cell: Record, quantity: str) -> Track:
    rows, shown = data.of_cell("wording_effects", cell, quantity=quantity), QUANTITIES[quantity][1]
    # A quantity that only a few wordings have says nothing about their spread.
    if len(rows) < max(2, cell["n_wordings"] / 2):
        return Track([])
    marks = [
        Mark(
            row["estimate"],
            key=EACH,
            filters={"wording": row["wording"]},
            tip=f"wording {row['wording']}: {shown(row['estimate'])}",
        )
        for row in rows
    ]
    low, high = (shown(extreme(row["estimate"] for row in rows)) for extreme in (min, max))
    overall = Mark(rows[0]["overall"], key=OVERALL, tip=shown(rows[0]["overall"]))
    return Track([*marks, overall], low if low == high else f"{low} to {high}")


def _width(track: Track) -> float:
    values = [mark.value for mark in track.marks if mark.value is not None]
    return max(values) - min(values)


def _spread(data: ReportData, cell: Record) -> str:
    if span := _track(data, cell, "distance").text:
        finding = f"lie{{s}} {span} from Bayes' rule"
    elif span := _track(data, cell, "follow_rate").text:
        finding = f"give{{s}} way {span} of the time"
    else:
        return ""
    is_range = " to " in span
    return finding + (", from one wording to another" if is_range else " under every wording")


def _halves(data: ReportData, cell: Record) -> str:
    rows = [row for row in data.of_cell("profile_halves", cell) if row["difference"] is not None]
    if differing := [row["quantity"].replace("_", " ") for row in rows if row["is_clear"]]:
        return f"differ{{s}} clearly in {joined(differing)} between two halves of the wordings"
    return "show{s} no clear difference between two halves of the wordings" if rows else ""
