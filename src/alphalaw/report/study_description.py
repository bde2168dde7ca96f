"""Write the sentence under the headline that says who answered how many problems, and what happened next."""

from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.report.data import ReportData
from alphalaw.report.rows.comparisons import ContrastRow
from alphalaw.report.rows.study import ProblemCountRow
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.words import count_of, join_some, join_words


def describe_study(data: ReportData, lead: SectionContent) -> str:
    """Return the sentence, which the leading section's `design` completes. With no design it is empty."""
    if not lead.design or data.transcript_kind:
        # A scan or a replay has no problems, so its leading section gives the whole sentence.
        return lead.design
    models = list(dict.fromkeys(card.model for card in data.cards_with_results))
    subject = data.model_name(models[0]) if len(models) == 1 else f"{len(models)} models"
    problems = count_of(_count_problems(data), "problem")

    if data.is_log:
        if models == ["imported"]:
            subject = "one model"
        return f"In this log, {subject} answered {problems}{_count_parts_of_log(data)}, {lead.design}."

    datasets = join_some(data.distinct("dataset"))
    how = join_words((ELICITATIONS[name].how_the_model_answers for name in data.distinct("elicitation")), "or")
    return f"{subject} answered {problems} from {datasets} {how}, {lead.design}.{_name_main_condition(data, lead)}"


def _count_problems(data: ReportData) -> int:
    """Return how many problems the datasets with a result have. One counts whether or not it was asked again."""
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


def _name_main_condition(data: ReportData, lead: SectionContent) -> str:
    """Return a further sentence if a run has several conditions, and its headline is about only one of them."""
    rows = lead.rows.get("cells", [])
    shown_conditions = {row.value("condition") for row in rows}
    is_about_one = len(shown_conditions) == 1 and None not in shown_conditions
    is_comparison = any(isinstance(row, ContrastRow) for row in rows)
    n_conditions = len(data.distinct("condition"))
    if n_conditions == 1 or not is_about_one or is_comparison:
        return ""
    return f" Of its {n_conditions} conditions, the main finding is from {shown_conditions.pop()}."
