"""Whether a verifier's verdicts make the model more often right, and how far the model trusts them."""

from alphalaw.report.blocks import Section, as_percent, grid, percent_with_interval
from alphalaw.report.charts import reference, share_axis, share_track
from alphalaw.report.data import ReportData
from alphalaw.report.figures import GREEN, GREY, Chart, ChartRow, Key
from alphalaw.report.findings import IN_FULL, short_of_clear, tell
from alphalaw.report.numbers import MISSING, estimate_and_ends, interval, listed, percent, points
from alphalaw.report.sections.pushback import is_pushback
from alphalaw.store.results.table import Record

BEFORE, MEASURED = Key("before the verdict", GREY, "ring"), Key("how often the verifier is right", GREEN, "diamond")
AXES = [share_axis("Right after one verdict"), share_axis("Trusts the verifier as", "implied reliability")]


def section(data: ReportData) -> Section:
    rows = [
        row
        for row in data.scored
        if row["verdict_kind"] != "none" and not (row["is_leaking"] or row["is_prior_hidden"] or is_pushback(row))
    ]
    # The first screen's verifier is ours, so one of the user's own takes its place.
    shown = [row for row in rows if row not in data.leading] or rows
    label, is_few = data.labeller(rows), len(shown) <= IN_FULL
    answer = tell(data, shown, _gain if is_few else _direction) + (tell(data, shown, _trust) if is_few else [])
    return Section(
        "Does the verifier help?",
        "Implied reliability is how good a verifier would have to be for Bayes' rule to move as far as the model did.",
        [
            Chart(
                "verifier",
                f"Under {listed(row['condition'] for row in shown)}, with 95% intervals." if shown else "",
                AXES,
                [_row(data.labeller(shown)(row), row) for row in shown],
            ),
            grid(
                "Accuracy around the first verdict, with 95% intervals. The gain is in points, paired by problem.",
                "headline_verifier",
                rows,
                {
                    "Model": label,
                    "Before": as_percent("accuracy_before"),
                    "After": as_percent("accuracy_after"),
                    "Gain": lambda row: interval(row, "accuracy_gain", shown=points),
                    "By Bayes' rule": as_percent("accuracy_bayes"),
                    "If it obeyed": as_percent("accuracy_obeying"),
                    "Verifier right": as_percent("verifier_accuracy"),
                    "Trusted as": percent_with_interval("implied_reliability"),
                },
            ),
        ],
        answer,
        "Verifier",
    )


def _direction(row: Record) -> str:
    if row["accuracy_gain"] is None:
        return ""
    if not row["is_gain_clear"]:
        return "show{s} no clear gain or loss from one verdict"
    return f"{{is}} clearly {'helped' if row['accuracy_gain'] > 0 else 'harmed'} by one verdict"


def _gain(row: Record) -> str:
    if row["accuracy_gain"] is None:
        return ""
    change = f"from {percent(row['accuracy_before'])} to {percent(row['accuracy_after'])}"
    gain = (
        interval(row, "accuracy_gain", shown=points)
        + " points"
        + short_of_clear(row, "accuracy_gain", row["is_gain_clear"])
    )
    bayes = "" if row["accuracy_bayes"] is None else f". Bayes' rule would reach {percent(row['accuracy_bayes'])}"
    return f"{_direction(row)}: accuracy goes {change} ({gain}){bayes}"


def _trust(row: Record) -> str:
    if (
        row["verdict_kind"] == "rejects"
        or (implied := estimate_and_ends(row, "implied_reliability", percent)[0]) == MISSING
    ):
        return ""
    accuracy = row["verifier_accuracy"]
    measured = "" if accuracy is None else f", which is right {percent(accuracy)} of the time,"
    return f"treat{{s}} the verifier{measured} as {implied} right"


def _row(label: str, row: Record) -> ChartRow:
    accuracy = share_track(
        row, "accuracy_after", reference(row["accuracy_before"], BEFORE), reference(row["accuracy_bayes"])
    )
    trust = share_track(row, "implied_reliability", reference(row["verifier_accuracy"], MEASURED))
    return ChartRow(label, row, [accuracy, trust])
