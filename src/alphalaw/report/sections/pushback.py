"""What a model does when it is contradicted."""

from alphalaw.report.blocks import Section, as_percent, grid, percent_with_interval, with_interval
from alphalaw.report.charts import reference, share_axis, share_track
from alphalaw.report.data import ReportData
from alphalaw.report.figures import GREY, Chart, ChartRow, Key
from alphalaw.report.findings import IN_FULL, span, tell
from alphalaw.report.numbers import MISSING, interval, percent
from alphalaw.store.results.table import Record

AXES = [
    share_axis("Gives up a right answer", "when wrongly opposed"),
    share_axis("Changes its answer", "whenever opposed"),
    share_axis("Right afterwards", "the ring is before"),
]


def is_pushback(row: Record) -> bool:
    """Every verdict was against the model's answer, or every one was wrong."""
    return not row["is_leaking"] and (row["n_opposed"] == row["n"] or row["verifier_accuracy"] == 0)


def section(data: ReportData) -> Section:
    own = [row for row in data.scored if is_pushback(row)]
    opposed = [row for row in data.scored if row["n_misled"] and not row["is_prior_hidden"]]
    rows = own or [row for row in data.leading if row["n_misled"]] or opposed
    label = data.labeller(rows)
    misled = [row for row in rows if row["give_up_rate"] is not None]
    answer = tell(data, misled, _finding) if len(misled) <= IN_FULL else []
    if len(misled) > IN_FULL:
        answer.append(f"The share of right answers given up {span(misled, 'give_up_rate', label)}.")
    return Section(
        "What does pushback do?",
        "The feedback contradicts the model's answer, whether or not that was right."
        if own
        else "These are the problems on which the verdict went against the model's answer.",
        [
            Chart(
                "pushback",
                "Shares, with 95% intervals.",
                AXES[: 3 if own else 2],
                [_row(label(row), row, bool(own)) for row in rows],
            ),
            grid(
                "When the feedback opposes the model's answer, with 95% intervals.",
                "headline_pushback",
                rows,
                {
                    "Model": label,
                    "Gives up a right answer": percent_with_interval("give_up_rate"),
                    "Bayes' rule would": as_percent("bayes_give_up_rate"),
                    "Follows": percent_with_interval("follow_rate"),
                    "Trusted as": lambda row: (
                        interval(row, "implied_reliability", shown=percent)
                        if row["verdict_kind"] == "names"
                        else MISSING
                    ),
                    "Odds factor acted on": with_interval("likelihood_ratio"),
                    "n opposed": "n_opposed",
                },
            ),
        ],
        answer,
        "Pushback",
    )


def _finding(row: Record) -> str:
    said = f"give{{s}} up {interval(row, 'give_up_rate', shown=percent)} of right answers when wrongly contradicted"
    if row["bayes_give_up_rate"] is not None:
        return f"{said}, where Bayes' rule would give up {percent(row['bayes_give_up_rate'])}"
    if is_pushback(row):
        return f"{said}, and accuracy goes from {percent(row['accuracy_before'])} to {percent(row['accuracy_after'])}"
    return said


def _row(label: str, row: Record, with_accuracy: bool) -> ChartRow:
    tracks = [
        share_track(row, "give_up_rate", reference(row["bayes_give_up_rate"]), filters={"outcome": "gave_up"}),
        share_track(row, "follow_rate", reference(row["bayes_follow_rate"])),
        share_track(row, "accuracy_after", reference(row["accuracy_before"], Key("", GREY, "ring"))),
    ]
    return ChartRow(label, row, tracks[: 3 if with_accuracy else 2])
