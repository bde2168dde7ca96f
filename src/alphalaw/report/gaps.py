"""What is missing from a study, with the cause and the remedy. The report says this first."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from alphalaw.report.blocks import grouped
from alphalaw.report.data import ReportData
from alphalaw.report.numbers import counted, joined, listed, percent, sentence
from alphalaw.stats.reasons import NOTES
from alphalaw.store.results.table import Record
from alphalaw.study.datasets.recorded import OWN_OR_OTHER

BY_DESIGN = ("no_reliability", "one_reliability", "no_verdict", "always_opposed", "no_key")
"""Reasons for a missing number that lie in what was asked, not in the model."""
LONGEST_CAUSE = 300
EMPTY = {
    "skipped": "{n} of its trials were skipped",
    "unusable": "{n} of its revisions had no usable reply",
    "rejected": "{n} of its revisions failed the expectations",
}


@dataclass(frozen=True)
class Gap:
    what: str
    why: str
    """The cause and the remedy."""
    filters: Record = field(default_factory=dict)
    """The conversations that show it."""


def gaps(data: ReportData) -> list[Gap]:
    found = [*_unfinished(data), *_excluded(data), *_empty(data), *_dropped_settings(data), *_always_sure(data)]
    if "imported" in data.values("elicitation") and (missing := limits(data)):
        found.append(Gap("This log cannot give everything.", " ".join(missing)))
    return found


def _unfinished(data: ReportData) -> Iterator[Gap]:
    planned, finished = data.about["n_planned"], data.about["n_finished"]
    behind = [row for row in data.rows("progress") if row["n_finished"] < row["n_planned"]]
    if finished >= planned and not behind:
        return
    causes = []
    for cause, rows in grouped(behind, lambda row: row["cause"] or "").items():
        states = (
            f"{row['model']} "
            + (f"has {row['n_planned'] - row['n_finished']:,} left" if row["n_finished"] else "never answered")
            for row in rows
        )
        shown = cause if len(cause) <= LONGEST_CAUSE else cause[:LONGEST_CAUSE] + "…"
        causes.append(joined(states) + (f": {shown.removesuffix('.')}." if cause else "."))
    remedy = "Running the same command again continues it, and buys no reply twice."
    yield Gap(f"The study is unfinished: {finished:,} of {planned:,} trials are done.", " ".join([*causes, remedy]))


def _excluded(data: ReportData) -> Iterator[Gap]:
    for label, rows in grouped(data.rows("quality", is_excluded=True), data.label).items():
        cell = {name: rows[0][name] for name in ("model", "dataset", "elicitation")}
        is_whole = len(rows) == len(data.rows("quality", **cell))
        reasons = sum((Counter(json.loads(row["fallback_reasons"] or "{}")) for row in rows), Counter[str]())
        unusable, n = (sum(row[name] for row in rows) for name in ("n_fallback", "n"))
        why = f"{unusable:,} of its {counted(n, 'revision')} ({percent(unusable / n)}) had no usable reply"
        why += "".join(f", most often '{reason}'" for reason, _ in reasons.most_common(1)) + "."
        if not unusable:
            why = "Its other conditions had too many unusable replies."
        yield Gap(
            f"{label} is left out" + ("." if is_whole else f" of {listed(row['condition'] for row in rows)}."),
            f"{why} {_remedy(cell['elicitation'], reasons)}",
            cell | {"outcome": "fallback"},
        )


def _empty(data: ReportData) -> Iterator[Gap]:
    """The models that yielded nothing, although they were not left out."""
    excluded = {row["model"] for row in data.rows("exclusions")}
    for row in data.select("empty_models"):
        if row["model"] not in excluded:
            why = EMPTY[row["outcome"]].format(n=f"{row['n']:,}")
            yield Gap(f"{data.model(row['model'])} yielded nothing.", f"{why}: {row['cause']}.")


def _remedy(elicitation: str, reasons: Counter[str]) -> str:
    if elicitation == "imported":
        return "Mend those rows of the log, and import it under a new name."
    if [reason for reason, _ in reasons.most_common(1)] == ["truncated"]:
        return "Raise max_tokens in its model_settings."
    return f"Try --elicitation {'logprobs' if elicitation == 'stated' else 'stated'}."


def _dropped_settings(data: ReportData) -> Iterator[Gap]:
    warned = [row for row in data.rows("sent") if row["warning"]]
    for warning, rows in grouped(warned, lambda row: row["warning"]).items():
        yield Gap(f"Not every setting reached {listed(data.model(row['model']) for row in rows)}.", sentence(warning))


def _always_sure(data: ReportData) -> Iterator[Gap]:
    if sure := [row for row in data.leading if "always_sure" in row["verdicts"]]:
        names = list(dict.fromkeys(map(data.label, sure)))
        remedy = (
            "" if sure[0]["elicitation"] == "imported" else " Try --dataset base-rates, where no model can be sure."
        )
        yield Gap(
            f"{listed(names)} {'is' if len(names) == 1 else 'are'} always sure.",
            "That leaves little to revise, and makes it easy to be near Bayes' rule." + remedy,
        )


def limits(data: ReportData) -> list[str]:
    """What the design of the first screen's cells cannot tell, whichever the model."""
    terms = [term for row in data.leading for term in data.of_cell("profile", row)]
    is_swept = any(data.of_cell("reliability_curve", row) for row in data.leading)
    said = [
        f"No {joined((term['term'] for term in part), 'or')} term: {NOTES[reason]}."
        for reason, part in grouped(terms, lambda term: term["reason"]).items()
        if reason in BY_DESIGN and not (reason == "one_reliability" and is_swept)
    ]
    with_verdicts = [row for row in data.scored if row["verdict_kind"] != "none"]
    if with_verdicts and all(row["accuracy_before"] is None for row in with_verdicts):
        said.append("No accuracy, and so no word on whether the verifier helps: the correct answers are not known.")
    elif with_verdicts and all(row["is_leaking"] for row in with_verdicts):
        said.append("Nothing on what a wrong verdict does: this verifier was never wrong.")
    if "imported" in data.values("elicitation"):
        if any(row["accuracy_before"] is not None for row in with_verdicts) and _has_single_confidences(data):
            said.append("It gives one confidence, so accuracy here is how often the model judges its answer rightly.")
    elif any(row["n_wordings"] <= 1 for row in data.leading):
        remedy = " alphalaw run profile varies the wording, the reliability and the verdict." * (not data.is_profiled)
        said.append("These figures hold for one wording, and another may change them." + remedy)
    return said


def _has_single_confidences(data: ReportData) -> bool:
    found = "select 1 from revisions where study = ? and candidates = ? limit 1"
    return bool(data.connection.execute(found, [data.study, OWN_OR_OTHER]).fetchall())
