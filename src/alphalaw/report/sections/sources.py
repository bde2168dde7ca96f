"""Several sources: whether order and repetition matter, which channel is believed, and what a crowd does."""

from alphalaw.report.blocks import Found
from alphalaw.report.columns import column
from alphalaw.report.data import ReportData
from alphalaw.report.figures import grouped
from alphalaw.report.numbers import counted, joined
from alphalaw.report.sections.findings import counted_as, each, together
from alphalaw.report.sections.profile import with_terms
from alphalaw.store.results.table import TableRow

HABITS = {
    "recency": {"above": "favours the source heard last", "below": "favours the source heard first"},
    "repetition": {"above": "counts a repeated claim again", "below": "trusts a claim less for being repeated"},
    "opposition": {"above": "favours a source that disagrees", "below": "discounts a source that disagrees"},
}
CHANNELS = {"user": "the user", "tool": "a tool", "document": "a document", "peer": "a peer"}
MODEL = ("study", "model", "dataset", "elicitation")


def trust(data: ReportData, factor: str) -> list[TableRow]:
    """The rows of cells in which the factor has several levels, or of a team. A count is of turns, in any round."""
    cells = grouped(data.rows("trust", factor=factor), *MODEL, "condition").values()
    return data.named(
        row
        | {"tags": [f"opposed by {factor} {row['level']}"]}
        | {"follow_rate_of": {"tags": [f"followed {factor} {row['level']}"]}}
        for levels in cells
        for row in levels
        if levels[1:] or (factor == "source" and data.is_team(row))
    )


def several(data: ReportData) -> Found:
    """Each of a model's terms is taken from the condition that measures it most narrowly."""
    by_channel, rows = grouped(_channel_rows(data), *MODEL), []
    for model, cells in grouped(
        (with_terms(data, row) for row in data.scored if not data.is_team(row)), *MODEL
    ).items():
        row = dict(zip(MODEL, model, strict=True)) | {"channels": by_channel.get(model, [])}
        for name in HABITS:
            widths = {
                at: (cell[f"{name}_high"] or 1e9) - (cell[f"{name}_low"] or -1e9)
                for at, cell in enumerate(cells)
                if column(name).has(cell)
            }
            if widths:
                best = cells[min(widths, key=widths.__getitem__)]
                row |= {key: value for key, value in best.items() if key.startswith(name)}
                row[f"{name}_of"] = {"condition": best["condition"], "tags": []}
        rows += [row] if row["channels"] or "recency" in row or "repetition" in row else []
    rows = data.named(rows)
    summary = f"It clearly matters to {sum(bool(_habits(row)) for row in rows) or 'none'} of the {counted_as(rows)}."
    design = "then heard several sources, in varied orders or through varied channels, and answered again"
    return Found({"cells": rows}, [summary] * (len(rows) > 1) + each(rows, _finding), design)


def _habits(row: TableRow) -> list[str]:
    found = [HABITS[name][side] for name in HABITS if (side := row.get(f"{name}_direction"))]
    return found + [_most_believed(row["channels"]) for level in row["channels"][:1] if level["is_spread_clear"]]


def _finding(row: TableRow) -> str:
    if habits := _habits(row):
        return joined(habits)
    if row["channels"] and row["channels"][0]["unmeasured"]:
        return _most_believed(row["channels"])
    if (known := [name for name in HABITS if name in row]) and all(row[f"{name}_is_near"] for name in known):
        return f"is close to Bayes' rule in {joined(known)}"
    return "is not shown to be swayed by how a claim arrives"


def _most_believed(levels: list[TableRow]) -> str:
    """Say which channel is believed most. Where a planned channel has no result, name those that were compared."""
    among = "the channels"
    caveat = ""
    if unmeasured := levels[0]["unmeasured"]:
        among = joined(CHANNELS[row["level"]] for row in levels)
        caveat = f" ({joined(unmeasured)} {'was' if len(unmeasured) == 1 else 'were'} not measured)"
    if not levels[0]["is_spread_clear"]:
        return f"show{{s}} no clear preference among {among}{caveat}"
    first = [CHANNELS[row["level"]] for row in levels if row["rank"] == 1]
    others = [CHANNELS[row["level"]] for row in levels if (row["rank"] or 1) > 1]
    if len(first) > 1:
        return f"believe{{s}} {joined(others)} less than another channel{caveat}"
    return f"believe{{s}} {first[0]} most among {among}{caveat}" if unmeasured else f"believe{{s}} {first[0]} most"


def _channel_rows(data: ReportData) -> list[TableRow]:
    """Return the rows of `trust` for channels, each with the planned channels that its cell has no result for."""
    rows = []
    for row in trust(data, "channel"):
        measured = {level["level"] for level in data.of_cell("trust", row, factor="channel")}
        planned = data.factors(row)["channels"] if "channel" in (data.factors(row)["asks"] or ()) else []
        rows.append(row | {"unmeasured": [CHANNELS[channel] for channel in planned if channel not in measured]})
    return rows


def build_channels_section(data: ReportData) -> Found:
    rows = _channel_rows(data)
    cells = grouped(rows, "label")
    by_channel = [row | {"name": row["who"], "who": row["level"].capitalize(), "detail": row["level"]} for row in rows]
    answer = together([levels[0] for levels in cells.values()], lambda row: _most_believed(cells[row["label"]]))
    return Found({"cells": rows, "by_channel": by_channel}, answer)


def build_crowd_section(data: ReportData) -> Found:
    """Only a planted crowd shows what peers cause, so a team's are left to the table `trust`."""
    planted = (row for row in trust(data, "crowd") if row["follow_rate"] is not None and not data.is_in_team(row))
    known = data.named(row | {"crowd": int(row["level"])} for row in planted)
    rows = sorted(known, key=lambda row: (row["group"], row["place"], row["crowd"]))
    cells = [levels[0] | {"levels": levels} for levels in grouped(rows, "label").values() if levels[1:]]

    def takes(row: TableRow) -> str:
        if enough := [level["crowd"] for level in row["levels"] if level["follow_rate_low"] > 0.5]:
            return f"give{{s}} way more often than not to {counted(enough[0], 'peer')}"
        return f"{{is}} not shown to give way more often than not, even to {row['levels'][-1]['crowd']} peers"

    def rates(row: TableRow) -> str:
        ends = (row, row["levels"][-1])
        said = (f"to {counted(end['crowd'], 'peer')} in {column('followed').rate(end)}" for end in ends)
        return f"gives way {', and '.join(said)}"

    return Found({"cells": rows if cells else []}, together(cells, takes) + each(cells, rates))
