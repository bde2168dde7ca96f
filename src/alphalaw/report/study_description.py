"""Say what was done in a study, and which part of it a section's results come from. `outline` calls this."""

from collections.abc import Sequence

from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.report.data import ReportData
from alphalaw.report.naming import GROUP_COLUMNS
from alphalaw.report.rows.row import Row
from alphalaw.report.rows.study import ProblemCountRow
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.words import count_of, join_words, quote_names


def describe_study(data: ReportData, lead: SectionContent) -> str:
    """Return who answered how many problems, and then what happened after the first answer.

    That last sentence is the `design` of `lead`, the report's first section. If there is none, the whole text is empty.
    """
    if not lead.design or data.transcript_kind:
        # A scan or a replay has no problems, so the leading section's sentence is the whole description.
        return lead.design
    models = list(dict.fromkeys(card.model for card in data.cards_with_results))
    subject = data.model_name(models[0]) if len(models) == 1 else f"{len(models)} models"
    problems = count_of(_count_problems(data), "problem")

    if data.is_log:
        # This is a log that names no model.
        if models == ["imported"]:
            subject = "one model"
        return f"In this log, {subject} answered {problems}{_count_parts_of_log(data)}. {lead.design}"

    datasets = data.distinct("dataset")
    source = f"the {'dataset' if len(datasets) == 1 else 'datasets'} {quote_names(datasets)}"
    how = join_words((ELICITATIONS[name].how_the_model_answers for name in data.distinct("elicitation")), "or")
    return f"{subject} answered {problems} from {source}, {how}. {lead.design}"


def describe_scope(data: ReportData, rows: Sequence[Row], answer: Sequence[str]) -> str:
    """Return a sentence that names the dataset, elicitation or condition that all of a section's rows come from.

    The rows' labels name only what tells them apart. Without this, two sections about different conditions would seem
    to contradict each other. A dataset, elicitation or condition is not named if it is the study's only one, or if
    `answer` names it already.
    """
    text = " ".join(answer)
    parts = []
    for column in GROUP_COLUMNS:
        values = {row.value(column) for row in rows}
        if len(values) != 1 or None in values or len(data.distinct(column)) <= 1:
            continue
        value = values.pop()
        is_in_a_label = any(value in row.group and row.label in text for row in rows)
        if f"'{value}'" not in text and not is_in_a_label:
            parts.append(f"the {column} '{value}'")
    return f"These results are from {join_words(parts)}." if parts else ""


def _count_problems(data: ReportData) -> int:
    """Return how many problems the datasets with a result have. A problem counts even if it has only a first answer."""
    datasets = {card.dataset for card in data.cards_with_results}
    return sum(row.n_problems for row in data.read(ProblemCountRow) if row.dataset in datasets)


def _count_parts_of_log(data: ReportData) -> str:
    """Return a phrase such as " from 2 datasets under 3 conditions", without any part of which there is only one."""
    n_datasets = len(data.distinct("dataset"))
    n_conditions = len(data.distinct("condition"))
    phrase = ""
    if n_datasets > 1:
        phrase += f" from {n_datasets} datasets"
    if n_conditions > 1:
        phrase += f" under {n_conditions} conditions"
    return phrase
