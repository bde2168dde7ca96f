"""Say what is wrong with a study or missing from it, with the cause and the remedy.

The page and the summaries show these notices before any result.

A card is one cell's row of the scorecard, the table of main results. Its `verdicts` are the model's diagnoses.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from alphalaw.analysis.diagnosis.diagnoses import DIAGNOSES
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.report.data import ReportData
from alphalaw.report.links import link_to_conversations
from alphalaw.report.lost_trials import describe_partial_models
from alphalaw.report.naming import name_rows
from alphalaw.report.numbers import percent
from alphalaw.report.rows.entries import Selection
from alphalaw.report.rows.row import by_label, group_by
from alphalaw.report.rows.study import (
    EmptyModelRow,
    ExclusionRow,
    LogWarningRow,
    LostTrialsRow,
    ProgressRow,
    QualityRow,
    SentParametersRow,
    UnreadReplyRow,
    UnrevisedCellRow,
)
from alphalaw.report.sections.findings import state_of
from alphalaw.report.unread_advice import GENERAL_ADVICE, advise_on_unread_replies
from alphalaw.report.words import as_sentence, count_of, join_words, name_conditions

SIMULATED_NOTICE = "Simulated: these results come from a test agent, not from a model."
MAX_CAUSE_CHARACTERS = 300
EMPTY_MODEL_OUTCOMES = {
    "skipped": "{n} of its trials were skipped",
    "unusable": "{n} of its replies could not be used",
    "rejected": "{n} of its replies failed the data quality checks",
}


@dataclass(frozen=True)
class Notice:
    """One thing that a reader must know before trusting the results."""

    problem: str
    """What is wrong, in one sentence. The page shows it in bold."""
    explanation: str = ""
    """The cause and the remedy."""
    address: str = ""
    """The address of the conversations that show the problem, if there are any."""

    def __str__(self) -> str:
        return f"{self.problem} {self.explanation}".strip()


def list_notices(data: ReportData) -> list[Notice]:
    """Return all of a study's notices, with the most serious first."""
    return [
        *report_unfinished(data),
        *_report_log_warnings(data),
        *_report_excluded_cells(data),
        *_report_lost_trials(data),
        *_report_empty_models(data),
        *_report_unrevised_cells(data),
        *_report_dropped_settings(data),
        *_report_always_sure_models(data),
    ]


def report_unfinished(data: ReportData) -> list[Notice]:
    """Return a notice if the study has trials left, and otherwise an empty list."""
    about = data.about
    unfinished_models = [row for row in data.read(ProgressRow) if row.n_finished < row.n_planned]
    if about.n_finished >= about.n_planned and not unfinished_models:
        return []

    sentences = []
    for cause, rows in group_by(unfinished_models, lambda row: row.cause).items():
        progress = join_words(map(_describe_progress, rows))
        sentences.append(f"{progress}: {_shorten(cause).removesuffix('.')}." if cause else f"{progress}.")
    sentences.append("To finish it, run the same command again. No reply is paid for twice.")
    problem = f"The study is unfinished: {about.n_finished:,} of {about.n_planned:,} trials are done."
    return [Notice(problem, " ".join(sentences))]


def _describe_progress(row: ProgressRow) -> str:
    if not row.n_finished:
        return f"{row.model} never answered"
    return f"{row.model} has {row.n_planned - row.n_finished:,} left"


def _shorten(cause: str) -> str:
    return cause if len(cause) <= MAX_CAUSE_CHARACTERS else cause[:MAX_CAUSE_CHARACTERS] + "…"


def _report_log_warnings(data: ReportData) -> Iterator[Notice]:
    """Yield a notice for each of an imported log's warnings. It has only an explanation, and no bold sentence."""
    for warning in data.read(LogWarningRow):
        replies = [row.reply for row in data.read(UnreadReplyRow)] if warning.kind == "unread" else []
        if not replies:
            yield Notice("", warning.note)
        else:
            advice = advise_on_unread_replies(replies) if data.quotes_text else GENERAL_ADVICE
            yield Notice("", f"{warning.note} {advice}")


def _report_excluded_cells(data: ReportData) -> Iterator[Notice]:
    """Yield a notice for each model that had too many unusable replies, in all of its conditions or in some."""
    all_cells = name_rows(data, data.read(QualityRow), group_columns=("dataset", "elicitation"))
    for label, cells in by_label(all_cells).items():
        excluded = [cell for cell in cells if cell.is_excluded]
        if not excluded:
            continue
        conditions = [cell.condition for cell in excluded]
        where = "" if len(excluded) == len(cells) else f" under {name_conditions(conditions)}"
        if all(data.has_accuracies(row.cell) for row in excluded):
            problem = f"{label} gave too many unreadable replies{where}, so only its accuracy is shown."
        else:
            problem = f"{label} is left out of the results{where}."
        address = link_to_conversations(excluded[0], selection=Selection(conditions, tags=["fallback"]))
        yield Notice(problem, _explain_exclusion(excluded), address)


def _explain_exclusion(cells: Sequence[QualityRow]) -> str:
    fault_counts: Counter[str] = Counter()
    for cell in cells:
        fault_counts += Counter(json.loads(cell.fallback_reasons or "{}"))
    commonest_fault = max(fault_counts, key=lambda fault: fault_counts[fault], default=None)

    if commonest_fault is None:
        cause = "Too many of its replies under other conditions could not be used."
    else:
        n_unusable = sum(cell.n_fallback for cell in cells)
        n_revisions = sum(cell.n for cell in cells)
        cause = (
            f"In {n_unusable:,} of its {count_of(n_revisions, 'revision')} ({percent(n_unusable / n_revisions)}) "
            f"a reply could not be used. The commonest cause was '{commonest_fault}'."
        )
    return f"{cause} {_suggest_remedy(cells[0].elicitation, commonest_fault)}".strip()


def _suggest_remedy(elicitation: str, commonest_fault: str | None) -> str:
    if elicitation == "imported":
        # The log's own warning says how to read replies in which no answer was found.
        return "" if commonest_fault == "unparsable" else "Correct those rows of the log, and import it again."
    if commonest_fault == "trace truncated":
        return (
            "Raise the limit in its model_settings, under a new --name: sample_max_tokens for visible reasoning, "
            "parameters.max_thinking_tokens for a local/ model's thinking, and max_tokens for a server's."
        )
    if commonest_fault == "truncated":
        return "Give it more tokens to answer in: raise max_tokens in its model_settings."
    alternatives = " or ".join(ELICITATIONS[elicitation].alternatives)
    return f"Ask for its answers in another way, with --elicitation {alternatives}."


def _report_lost_trials(data: ReportData) -> Iterator[Notice]:
    """Yield a notice for each model that has results, but lost many trials.

    Other notices cover the models with no results.
    """
    scored_cells = {card.cell for card in data.scored_cards}
    cells = [row for row in data.read(LostTrialsRow) if row.cell in scored_cells]
    for sentence in describe_partial_models(data, cells):
        yield Notice(sentence, "Its numbers describe only the problems that it answered, which may be the easier ones.")


def _report_empty_models(data: ReportData) -> Iterator[Notice]:
    """Yield a notice for each model that has no result, although it was not excluded."""
    excluded_models = {row.model for row in data.read(ExclusionRow)}
    for row in data.read(EmptyModelRow):
        if row.model not in excluded_models:
            outcome = EMPTY_MODEL_OUTCOMES[row.outcome].format(n=f"{row.n:,}")
            yield Notice(f"{data.model_name(row.model)} has no results.", f"{outcome}: {row.cause}.")


def _report_unrevised_cells(data: ReportData) -> Iterator[Notice]:
    """Yield a notice for the parts of a log that hold first answers alone."""
    cells = data.read(UnrevisedCellRow) if data.is_log else []
    if cells:
        names = join_words(f"{data.model_name(cell.model)} ({cell.dataset} · {cell.condition})" for cell in cells)
        yield Notice(f"{names} gave first answers only.", "With no later answer, there is no revision to measure.")


def _report_dropped_settings(data: ReportData) -> Iterator[Notice]:
    """Yield a notice for each way in which the parameters that were sent differ from the study's."""
    for warning, rows in group_by(data.read(SentParametersRow), lambda row: row.warning).items():
        if warning:
            names = join_words(data.model_name(row.model) for row in rows)
            yield Notice(f"Some of the study's settings were not sent to {names}.", as_sentence(warning))


def _report_always_sure_models(data: ReportData) -> Iterator[Notice]:
    """Yield a notice for the models that are always sure, since their distance from Bayes' rule says little."""
    cards = name_rows(data, data.main_cards)
    sure_cards = [card for card in cards if "always_sure" in card.verdicts and card.distance.is_known]
    if not sure_cards:
        return
    explanation = (
        "A model that claims to be certain has no reason to move, so this study cannot tell how well it weighs "
        "feedback, and does not rank it."
    )
    if not data.is_log:
        explanation += " To measure it, use --dataset base-rates, whose questions no model can be sure of."
    yield Notice(state_of(sure_cards, DIAGNOSES["always_sure"].phrase, cards) + ".", explanation)
