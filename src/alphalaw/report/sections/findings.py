"""Sentences about several models at once. With many, they count the models and leave the names to the figure."""

from collections.abc import Callable, Sequence

from alphalaw.report.data import UNNAMED_MODEL
from alphalaw.report.figures import grouped
from alphalaw.report.numbers import joined
from alphalaw.store.results.table import TableRow

IN_FULL = 3
"""Up to this many cells get sentences of their own."""
LONGEST_NAMES = 100
"""With more characters of further names than this, one sentence counts its models."""
BY_CHANCE = (
    "One 95% interval in twenty leaves out 0 by chance. This study makes several comparisons, so a finding needs more "
    "than that: the chance of any false one among them is held to 5%."
)
UNREAD = (
    "Counts and estimates are of the turns that were read, which may be unlike the rest. Each interval is wide enough "
    "for the unread turns to be all right or all wrong, so rely on the intervals."
)
Phrasing = Callable[[TableRow], str]
"""What a row's model does. In it, {s} ends a verb and {is} is one. It is empty where there is nothing to say."""


def said_of(subject: str, finding: str, n: int = 1) -> str:
    return f"{subject} " + finding.replace("{s}", "s" * (n == 1)).replace("{is}", "is" if n == 1 else "are")


def each(rows: Sequence[TableRow], finding: Phrasing) -> list[str]:
    """A sentence for each row, if there are few."""
    return [said_of(row["label"], said) + "." for row in rows if len(rows) <= IN_FULL and (said := finding(row))]


def sharing(rows: Sequence[TableRow], finding: Phrasing) -> dict[str, list[TableRow]]:
    """The rows with each finding, the commonest first."""
    found = grouped((row | {"finding": said} for row in rows if (said := finding(row))), "finding")
    return dict(sorted(found.items(), key=lambda pair: -len(pair[1])))


def counted_as(rows: Sequence[TableRow]) -> str:
    """Such as `6 models`; a model under several conditions is several cases."""
    return f"{len(rows)} {'models' if len(grouped(rows, 'group')) == 1 else 'cases'}"


def together(rows: Sequence[TableRow], finding: Phrasing) -> list[str]:
    """One sentence about all the rows, or one for each of a few groups."""
    found, groups = sharing(rows, finding), grouped(rows, "group")
    if len(found) > 1 and len(rows) > IN_FULL >= len(groups) > 1:
        parts = {group: [row | {"label": row["who"]} for row in part] for group, part in groups.items()}
        return [f"{group}: {said}" for group, part in parts.items() for said in together(part, finding)]
    if len(rows) > 1 and [len(part) for part in found.values()] == [len(rows)]:
        return [said_of(f"All {counted_as(rows)}".replace("All 2 ", "Both "), next(iter(found)), len(rows)) + "."]
    is_few = len(rows) <= IN_FULL and sum(len(row["label"]) for row in rows[1:]) <= LONGEST_NAMES
    subjects = (joined(row["label"] for row in part) if is_few else str(len(part)) for part in found.values())
    said = "; ".join(map(said_of, subjects, found, map(len, found.values())))
    said = said[:1] + said[1:].replace(UNNAMED_MODEL, UNNAMED_MODEL.lower())
    return [("" if is_few else f"Of {counted_as(rows)}, ") + said + "."] if found else []


def chance_notes(rows: Sequence[TableRow], name: str, is_claimed: Callable[[TableRow], bool]) -> list[str]:
    """Return a note if some row's 95% interval of the column `name` leaves out 0, and yet no finding is claimed."""
    for row in rows:
        low = row[f"{name}_low"]
        high = row[f"{name}_high"]
        if low is not None and high is not None and (low > 0 or high < 0) and not is_claimed(row):
            return [BY_CHANCE]
    return []
