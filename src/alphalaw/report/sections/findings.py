"""Turn a finding about each model into sentences that stay short however many models there are.

With a few models, the sentences name them: "a and b gain from further rounds." With many, they count them and leave
the names to the figure: "Of 6 models, 4 gain from further rounds; 2 are harmed by further rounds."
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from alphalaw.report.data import UNNAMED_MODEL
from alphalaw.report.rows.row import Row, by_group, group_by
from alphalaw.report.words import join_words

MAX_NAMED_ROWS = 3
"""Up to this many rows are named, and get sentences of their own."""
MAX_NAME_CHARACTERS = 100
"""If the labels after the first are longer than this together, a summary counts the rows instead of naming them."""
CHANCE_NOTE = (
    "One 95% interval in twenty leaves out 0 by chance. This study makes several comparisons, so a finding needs more "
    "than that: the chance of any false one among them is held to 5%."
)
"""For a section that shows an interval which excludes 0, and yet claims no finding."""
UNREAD_NOTE = (
    "Counts and estimates are of the turns that were read, which may be unlike the rest. Each interval is wide enough "
    "for the unread turns to be all right or all wrong, so rely on the intervals."
)


@dataclass(frozen=True)
class Finding:
    """What can be said about one row."""

    row: Row
    """The row, which has been through `name_rows`."""
    phrase: str
    """A sentence without its subject and its full stop, or an empty string if there is nothing to say.

    So that it fits one subject or several, `{s}` marks the ending of a verb and `{is}` stands for is or are. An example
    is "gain{s} from further rounds".
    """


def add_subject(subject: str, phrase: str, n_subjects: int = 1) -> str:
    """Return the phrase after its subject, with its verbs in the singular or the plural."""
    if n_subjects == 1:
        return f"{subject} " + phrase.replace("{s}", "s").replace("{is}", "is")
    return f"{subject} " + phrase.replace("{s}", "").replace("{is}", "are")


def state_each(findings: Sequence[Finding]) -> list[str]:
    """Return a sentence for each finding, or none at all if there are too many rows to name."""
    if len(findings) > MAX_NAMED_ROWS:
        return []
    return [add_subject(finding.row.label, finding.phrase) + "." for finding in findings if finding.phrase]


def group_by_phrase(findings: Sequence[Finding]) -> dict[str, list[Finding]]:
    """Return the findings that share each phrase, with the commonest phrase first. Empty phrases are left out."""
    groups = group_by((finding for finding in findings if finding.phrase), lambda finding: finding.phrase)
    return {phrase: groups[phrase] for phrase in sorted(groups, key=lambda phrase: -len(groups[phrase]))}


def count_rows(rows: Sequence[Row]) -> str:
    """Return a count such as `6 models`. If a model can have several rows, such as one a dataset, they are `cases`."""
    noun = "models" if len(by_group(rows)) == 1 else "cases"
    return f"{len(rows)} {noun}"


def summarise(findings: Sequence[Finding]) -> list[str]:
    """Return one sentence about all the findings, or one for each group if many rows in a few groups disagree."""
    by_phrase = group_by_phrase(findings)
    if not by_phrase:
        return []

    rows = [finding.row for finding in findings]
    has_many_rows = len(rows) > MAX_NAMED_ROWS
    has_a_few_groups = 1 < len(by_group(rows)) <= MAX_NAMED_ROWS
    if len(by_phrase) > 1 and has_many_rows and has_a_few_groups:
        return _summarise_each_group(findings)

    commonest_phrase = next(iter(by_phrase))
    if len(rows) > 1 and len(by_phrase[commonest_phrase]) == len(rows):
        subject = f"All {count_rows(rows)}".replace("All 2 ", "Both ")
        return [add_subject(subject, commonest_phrase, len(rows)) + "."]

    can_name_rows = not has_many_rows and sum(len(row.label) for row in rows[1:]) <= MAX_NAME_CHARACTERS
    clauses = []
    for phrase, alike in by_phrase.items():
        subject = join_words(finding.row.label for finding in alike) if can_name_rows else str(len(alike))
        clauses.append(add_subject(subject, phrase, len(alike)))
    text = "; ".join(clauses)
    # "The logged model" keeps its capital only at the start of the sentence.
    text = text[0] + text[1:].replace(UNNAMED_MODEL, UNNAMED_MODEL.lower())
    return [f"{text}." if can_name_rows else f"Of {count_rows(rows)}, {text}."]


def _summarise_each_group(findings: Sequence[Finding]) -> list[str]:
    """Return a sentence for each group. It starts with the group, so the labels need not repeat that."""
    sentences = []
    for group, members in group_by(findings, lambda finding: finding.row.group).items():
        relabelled = [Finding(replace(member.row, label=member.row.subject), member.phrase) for member in members]
        sentences += [f"{group}: {sentence}" for sentence in summarise(relabelled)]
    return sentences
