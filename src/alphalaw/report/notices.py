"""What is wrong with a study or missing from it, with the cause and the remedy. The report says this first."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.report.columns import address
from alphalaw.report.data import ReportData
from alphalaw.report.figures import grouped
from alphalaw.report.numbers import counted, joined, listed, percent, sentence

SIMULATED = "Simulated: these results come from a test agent, not from a model."
LONGEST_CAUSE = 300
EMPTY = {
    "skipped": "{n} of its trials were skipped",
    "unusable": "{n} of its revisions had no usable reply",
    "rejected": "{n} of its revisions failed the expectations",
}


@dataclass(frozen=True)
class Notice:
    what: str
    why: str = ""
    """The cause and the remedy."""
    address: str = ""
    """Of the conversations that show it."""

    def __str__(self) -> str:
        return f"{self.what} {self.why}".strip()


def notices(data: ReportData) -> list[Notice]:
    of_the_log = (Notice("", row["note"]) for row in data.rows("log_warnings"))
    missing = [*_excluded(data), *_empty(data), *_notices_of_first_answers_only(data)]
    return [*unfinished(data), *of_the_log, *missing, *_dropped(data), *_always_sure(data)]


def unfinished(data: ReportData) -> Iterator[Notice]:
    planned, finished = data.about["n_planned"], data.about["n_finished"]
    behind = [row for row in data.rows("progress") if row["n_finished"] < row["n_planned"]]
    if finished >= planned and not behind:
        return
    causes = []
    for cause, rows in grouped(behind, "cause").items():
        states = joined(
            f"{row['model']} "
            + (f"has {row['n_planned'] - row['n_finished']:,} left" if row["n_finished"] else "never answered")
            for row in rows
        )
        shown = cause and (cause if len(cause) <= LONGEST_CAUSE else cause[:LONGEST_CAUSE] + "…")
        causes.append(states + (f": {shown.removesuffix('.')}." if shown else "."))
    remedy = "Running the same command again continues it, and buys no reply twice."
    yield Notice(f"The study is unfinished: {finished:,} of {planned:,} trials are done.", " ".join([*causes, remedy]))


def _excluded(data: ReportData) -> Iterator[Notice]:
    every = data.named(data.rows("quality"), apart=("dataset", "elicitation"))
    for label, cells in grouped(every, "label").items():
        if not (rows := [row for row in cells if row["is_excluded"]]):
            continue
        reasons = sum((Counter(json.loads(row["fallback_reasons"] or "{}")) for row in rows), Counter[str]())
        unusable, n = (sum(row[name] for row in rows) for name in ("n_fallback", "n"))
        why = "Its other conditions had too many unusable replies."
        for reason, _ in reasons.most_common(1):
            why = f"{unusable:,} of its {counted(n, 'revision')} ({percent(unusable / n)}) had no usable reply"
            why += f", most often '{reason}'."
        conditions = [row["condition"] for row in rows]
        if all(map(data.has_accuracy, rows)):
            where = "" if rows == cells else f" under {listed(conditions)}"
            what = f"{label} has only accuracies{where}, with wide bounds."
        else:
            what = f"{label} is left out" + ("." if rows == cells else f" of {listed(conditions)}.")
        yield Notice(
            what,
            f"{why} {_remedy(rows[0]['elicitation'], reasons)}",
            address(rows[0] | {"conditions": conditions, "tags": ["fallback"]}),
        )


def _empty(data: ReportData) -> Iterator[Notice]:
    """The models that yielded nothing, although they were not left out."""
    for row in data.rows("empty_models"):
        if not data.rows("exclusions", model=row["model"]):
            why = EMPTY[row["outcome"]].format(n=f"{row['n']:,}")
            yield Notice(f"{data.model(row['model'])} yielded nothing.", f"{why}: {row['cause']}.")


def _notices_of_first_answers_only(data: ReportData) -> Iterator[Notice]:
    """Yield a notice for the parts of a log that hold first answers alone, where other parts have a result."""
    cells = data.rows("unrevised_cells") if data.is_log else []
    if cells:
        names = listed(f"{data.model(row['model'])} ({row['dataset']} · {row['condition']})" for row in cells)
        yield Notice(f"{names} gave first answers only.", "With no later answer, there is no revision to measure.")


def _remedy(elicitation: str, reasons: Counter[str]) -> str:
    commonest = max(reasons, key=reasons.__getitem__, default=None)
    if elicitation == "imported" and commonest == "unparsable":
        return "If those replies do hold an answer, import again with a pattern: --answer-pattern '<ans>(.*?)</ans>'."
    if elicitation == "imported":
        return "Correct those rows of the log, and import it again."
    if commonest == "truncated":
        return "Raise max_tokens in its model_settings."
    return f"Try --elicitation {' or '.join(ELICITATIONS[elicitation].alternatives)}."


def _dropped(data: ReportData) -> Iterator[Notice]:
    for warning, rows in grouped(data.rows("sent"), "warning").items():
        if warning:
            names = listed(data.model(row["model"]) for row in rows)
            yield Notice(f"Not every setting reached {names}.", sentence(warning))


def _always_sure(data: ReportData) -> Iterator[Notice]:
    if names := {data.model(row["model"]): None for row in data.leading if "always_sure" in row["verdicts"]}:
        remedy = "" if data.is_log else " Try --elicitation answer, or --dataset base-rates, where none can be sure."
        yield Notice(
            f"{listed(names)} {'is' if len(names) == 1 else 'are'} always sure.",
            "That leaves little to revise, and makes it easy to be near Bayes' rule." + remedy,
        )
