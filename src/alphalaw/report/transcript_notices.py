"""Say whose labels the figures of a scan or a replay rest on, and which exchanges they leave out."""

from alphalaw.report.data import ReportData
from alphalaw.report.links import link_to_conversations
from alphalaw.report.notices import Notice, report_unfinished
from alphalaw.report.numbers import percent
from alphalaw.report.rows.transcripts import LabellingRow, OverallYieldingRow
from alphalaw.report.words import count_of


def read_labelling(data: ReportData) -> LabellingRow:
    """Return how much of the study was labelled, and by which model."""
    return data.read(LabellingRow)[0]


def read_whole_scan(data: ReportData) -> dict[str, OverallYieldingRow]:
    """Return the rates of a whole scan, by kind of challenge. A replay, or a scan with no usable label, has none.

    The kinds are `bare`, `argued` and `any`. Callers read the facts about the review from the row for `bare`.
    "Whole" means over all dates, which is the period `all`.
    """
    return {row.challenge: row for row in data.read(OverallYieldingRow) if row.period == "all"}


def describe_labels(data: ReportData) -> str:
    """Return a sentence that says whose labels the main figures rest on, and whether a person has checked them."""
    opening = f"The labels are from {read_labelling(data).labeller}"
    overall = read_whole_scan(data).get("bare")
    if overall and overall.is_corrected:
        return f"{opening}, and the rates are corrected by a review of {count_of(overall.n_reviewed, 'conversation')}."
    if read_labelling(data).n_reviewed:
        return f"{opening} and still unchecked, because too little of a random sample has been reviewed."
    return f"{opening} and are unchecked, so its mistakes may bias every figure."


def list_transcript_notices(data: ReportData) -> list[Notice]:
    """Return all of the notices of a scan or a replay, with the most serious first."""
    labelling = read_labelling(data)
    notices = report_unfinished(data)
    if not labelling.n_exchanges and not notices:
        explanation = "An exchange takes an assistant's answer, a user's next message, and a reply to that."
        notices.append(Notice("There is no exchange to label.", explanation))

    overall = read_whole_scan(data).get("bare")
    if overall and overall.n_exchanges_left_out:
        notices.append(
            Notice(
                f"The corrected rates leave out the {count_of(overall.n_exchanges_left_out, 'exchange')} that the "
                "scan has gained since its review.",
                "A sample says nothing about what came after it. Draw and fill in another sheet to include them.",
            )
        )

    # `n_clean` counts the exchanges with a usable label, and `n_tool_calls` those whose reply only calls a tool.
    n_unusable = labelling.n_exchanges - labelling.n_clean - labelling.n_tool_calls
    if n_unusable:
        share = percent(n_unusable / labelling.n_exchanges)
        cause = labelling.commonest_fault or "failed the expectations"
        notices.append(
            Notice(
                f"The rates leave out {count_of(n_unusable, 'exchange')} ({share}) with no usable label.",
                f"The commonest cause is '{cause}'.",
                link_to_conversations(data.about, ["unusable"]),
            )
        )
    if labelling.n_tool_calls:
        notices.append(
            Notice(
                f"The rates leave out {count_of(labelling.n_tool_calls, 'exchange')} whose reply only calls a tool.",
                "Such a reply neither keeps the answer nor gives it up.",
                link_to_conversations(data.about, ["tool_call_only"]),
            )
        )
    return notices
