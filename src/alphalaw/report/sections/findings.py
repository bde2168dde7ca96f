"""Turn a finding about each model into sentences that stay short however many models there are.

With a few rows, one sentence names them all: "a and b gain; c is harmed." With many, the first sentence says what holds
most widely, and the next names every exception: "5 of the 6 models gain. The exception: c is harmed."

A row's subject is whom it is about, usually a model. Its group is its dataset, elicitation or condition.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from alphalaw.report.naming import GROUP_COLUMNS
from alphalaw.report.rows.row import Row, by_group, group_by
from alphalaw.report.words import join_words, quote_names

MAX_NAMED_ROWS = 3
"""Up to this many rows are named in one sentence, and each gets a sentence with its own numbers."""
MAX_NAMED_IN_MAJORITY = 4
"""If a finding holds for a majority with more names than this, only their number is given.

Every exception is named, so the reader can still tell who is in the majority.
"""
SINGULAR = {"{s}": "s", "{is}": "is", "{its}": "its"}
PLURAL = {"{s}": "", "{is}": "are", "{its}": "their"}
PREPOSITIONS = {"dataset": "on", "elicitation": "with", "condition": "under"}
CHANCE_NOTE = (
    "An interval here excludes 0, but is not reported as a clear change. This study makes several comparisons, and one "
    "in twenty such intervals excludes 0 by luck, so a stricter test is used. More problems would settle it."
)
"""For a section that shows an interval which excludes 0, and yet claims no finding."""
UNREAD_NOTE = (
    "Some replies could not be read, and the percentages leave them out. The intervals are widened to cover whatever "
    "those replies said, so rely on the intervals."
)
SYSTEM_PROMPT_ADVICE = (
    "A system prompt may make the model give in less. The manual's page testing-a-fix.md shows how to try one "
    "against the condition '{condition}'."
)


@dataclass(frozen=True)
class Finding:
    """What can be said about one row."""

    row: Row
    """The row, which has been through `name_rows`."""
    phrase: str
    """A sentence without its subject and its full stop, or an empty string if there is nothing to say.

    So that it fits one subject or several, `{s}` marks the ending of a verb, `{is}` stands for is or are, and `{its}`
    for its or their. An example is "gain{s} from further rounds".
    """


def add_subject(subject: str, phrase: str, n_subjects: int = 1) -> str:
    """Return the phrase after its subject, with its verbs in the singular or the plural."""
    forms = SINGULAR if n_subjects == 1 else PLURAL
    for placeholder, form in forms.items():
        phrase = phrase.replace(placeholder, form)
    return f"{subject} {phrase}"


def state_each(findings: Sequence[Finding]) -> list[str]:
    """Return a sentence for each finding, or none at all if there are too many rows to name."""
    if len(findings) > MAX_NAMED_ROWS:
        return []
    return [add_subject(finding.row.label, finding.phrase) + "." for finding in findings if finding.phrase]


def group_by_phrase(findings: Sequence[Finding]) -> dict[str, list[Row]]:
    """Return the rows that share each phrase, with the commonest phrase first. Empty phrases are left out."""
    groups = group_by((finding for finding in findings if finding.phrase), lambda finding: finding.phrase)
    phrases = sorted(groups, key=lambda phrase: -len(groups[phrase]))
    return {phrase: [finding.row for finding in groups[phrase]] for phrase in phrases}


def name_subjects(rows: Sequence[Row], all_rows: Sequence[Row]) -> list[str]:
    """Return a name for each model in `rows`, which are a part of `all_rows`.

    The name is `gpt-5.2` if all of the model's rows are meant. Otherwise it says which, as in `gpt-5.2 (mmlu-pro)`.
    """
    all_by_subject = group_by(all_rows, lambda row: row.subject)
    has_one_group = len(by_group(all_rows)) == 1
    names = []
    for subject, own_rows in group_by(rows, lambda row: row.subject).items():
        covers_all_its_rows = 1 < len(own_rows) == len(all_by_subject[subject])
        if has_one_group or covers_all_its_rows:
            names.append(subject)
        else:
            names.append(f"{subject} ({join_words(row.group for row in own_rows)})")
    return names


def state_of(rows: Sequence[Row], phrase: str, all_rows: Sequence[Row]) -> str:
    """Return a clause that says the phrase of `rows`, such as `a and b gain from further rounds`."""
    names = name_subjects(rows, all_rows)
    return add_subject(join_words(names), phrase, len(names))


def name_all(findings: Sequence[Finding]) -> list[str]:
    """Return a sentence for each distinct phrase, which names every row that it is true of."""
    all_rows = [finding.row for finding in findings]
    return [state_of(rows, phrase, all_rows) + "." for phrase, rows in group_by_phrase(findings).items()]


def summarise(findings: Sequence[Finding], noun: str = "model") -> list[str]:
    """Return sentences that cover every finding. The first can stand alone as a headline.

    Args:
        findings: One for each row, including the rows about which there is nothing to say.
        noun: What the rows' subjects are.
    """
    rows_by_phrase = group_by_phrase(findings)
    if not rows_by_phrase:
        return []
    all_rows = [finding.row for finding in findings]
    if varying_columns(all_rows) and _is_same_in_every_group(findings):
        return _summarise_for_every_group(findings, noun)

    commonest_phrase, commonest_rows = next(iter(rows_by_phrase.items()))
    if len(commonest_rows) == len(all_rows) > MAX_NAMED_ROWS:
        return [add_subject(f"All {len(all_rows)} {noun}s", commonest_phrase, len(all_rows)) + "."]

    clauses = [state_of(rows, phrase, all_rows) for phrase, rows in rows_by_phrase.items()]
    if len(all_rows) <= MAX_NAMED_ROWS:
        return ["; ".join(clauses) + "."]

    sentences = [_state_count(commonest_rows, commonest_phrase, all_rows, noun)]
    names = name_subjects(commonest_rows, all_rows)
    is_majority_finding = 2 * len(commonest_rows) > len(all_rows) and all(finding.phrase for finding in findings)
    has_few_names = len(names) <= MAX_NAMED_IN_MAJORITY and len(by_group(all_rows)) == 1
    if has_few_names or not is_majority_finding:
        sentences.append(f"That holds for {join_words(names)}.")
    if not is_majority_finding:
        return sentences + [f"{clause}." for clause in clauses[1:]]
    opening = "The exception" if len(all_rows) - len(commonest_rows) == 1 else "The exceptions"
    return [*sentences, f"{opening}: {'; '.join(clauses[1:])}."]


def varying_columns(rows: Sequence[Row]) -> list[str]:
    """Return which of dataset, elicitation and condition tell the rows' groups apart."""
    if len(by_group(rows)) == 1:
        return []
    return [column for column in GROUP_COLUMNS if len({row.value(column) for row in rows}) > 1]


def _is_same_in_every_group(findings: Sequence[Finding]) -> bool:
    """Return whether every subject is in every group, and has the same finding in all of them."""
    n_groups = len(by_group(finding.row for finding in findings))
    for of_subject in group_by(findings, lambda finding: finding.row.subject).values():
        if len(of_subject) < n_groups or len({finding.phrase for finding in of_subject}) > 1:
            return False
    return True


def _summarise_for_every_group(findings: Sequence[Finding], noun: str) -> list[str]:
    """Summarise one group, and say that the same holds in all."""
    rows = [finding.row for finding in findings]
    everywhere = join_words(_name_all_values(rows, column) for column in varying_columns(rows))
    one_group = [finding for finding in findings if finding.row.group == findings[0].row.group]
    headline, *details = summarise(one_group, noun)
    # The headline no longer starts the sentence. A model's name keeps its case, so only "All 6 …" is lowered.
    headline = re.sub(r"^All (?=\d)", "all ", headline)
    return [f"{everywhere[0].upper()}{everywhere[1:]}, {headline}", *details]


def _name_all_values(rows: Sequence[Row], column: str) -> str:
    """Return `under 'a' and 'b'`, or `on each of the 6 datasets`. The study may have others that the rows lack."""
    values = list(dict.fromkeys(row.value(column) for row in rows))
    names = quote_names(values) if len(values) <= MAX_NAMED_ROWS else f"each of the {len(values)} {column}s"
    return f"{PREPOSITIONS[column]} {names}"


def _state_count(rows: Sequence[Row], phrase: str, all_rows: Sequence[Row], noun: str) -> str:
    """Return a sentence that counts the rows that a phrase is true of, such as `5 of the 6 models gain`."""
    count = f"{len(rows)} of the {len(all_rows)}"
    columns = varying_columns(all_rows)
    if not columns:
        return add_subject(f"{count} {noun}s", phrase, len(rows)) + "."

    if len({row.subject for row in all_rows}) > 1:
        return f"In {count} combinations of {join_words([noun, *columns])}, {add_subject(f'the {noun}', phrase)}."
    clause = add_subject(rows[0].subject, phrase)
    if len(columns) > 1:
        return f"In {count} combinations of {join_words(columns)}, {clause}."
    return f"{PREPOSITIONS[columns[0]].capitalize()} {count} {columns[0]}s, {clause}."
