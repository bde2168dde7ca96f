"""What seeing its own answer does to a model."""

from alphalaw.report.blocks import NOTE, Section, grid, with_interval
from alphalaw.report.data import ReportData
from alphalaw.report.figures import GREY, Axis, Chart, ChartRow, Key, Mark, Track
from alphalaw.report.findings import tell
from alphalaw.report.numbers import number
from alphalaw.store.results.table import Record

SHOWN, HIDDEN = Key("its answer shown"), Key("hidden", GREY, "ring")


def section(data: ReportData) -> Section:
    rows = [row for row in data.rows("own_answer_effect") if row["difference"] is not None]
    label = data.labeller(rows)
    commitments = [
        row for cell in data.scored for row in data.of_cell("own_answer_effect", cell, quantity="commitment")
    ]
    return Section(
        "Does seeing its own answer matter?",
        "The same feedback is also given in a fresh conversation, where the model cannot see what it said.",
        [
            Chart(
                "own_answer",
                "The log-odds that it adds to its own first answer.",
                [Axis("Repeats itself", "commitment · Bayes 0", covers=[-0.5, 1], rule=0)],
                [ChartRow(label(row), row, [_track(row)]) for row in commitments if row["difference"] is not None],
            ),
            grid(
                "Shown against hidden, paired by problem.",
                "own_answer_effect",
                rows,
                {
                    "Model": label,
                    "Quantity": "quantity",
                    "Shown": "estimate_b",
                    "Hidden": "estimate_a",
                    "Difference [95%]": with_interval("difference", signed=True),
                    "Clear": "is_clear",
                    **NOTE,
                },
            ),
        ],
        tell(data, commitments, _finding),
        "Own answer",
    )


def _finding(row: Record) -> str:
    if row["difference"] is None:
        return "cannot be measured on this"
    if not row["is_clear"]:
        return "{is} not clearly swayed by seeing the first answer"
    return f"hold{{s}} to the first answer {'more' if row['difference'] > 0 else 'less'} when it is in view"


def _track(row: Record) -> Track:
    shown, hidden = row["estimate_b"], row["estimate_a"]
    marks = [Mark(hidden, key=HIDDEN, filters={"condition": row["hidden_condition"]}), Mark(shown, key=SHOWN)]
    return Track(marks, number(shown), f"hidden: {number(hidden)}")
