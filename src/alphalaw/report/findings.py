"""Sentences about several models at once. With many, they count the models and leave the names to the figure."""

from collections.abc import Callable, Sequence

from alphalaw.report.figures import grouped
from alphalaw.report.numbers import joined
from alphalaw.store.results.table import Record

IN_FULL = 3
"""Up to this many cells get sentences of their own."""
LONGEST_NAMES = 100
"""With more characters of further names than this, one sentence counts its models."""
Phrasing = Callable[[Record], str]
"""What a row's model does. In it, {s} ends a verb and {is} is one. It is empty where there is nothing to say."""


def said_of(subject: str, finding: str, n: int = 1) -> str:
    return f"{subject} " + finding.replace("{s}", "s" * (n == 1)).replace("{is}", "is" if n == 1 else "are")


def each(rows: Sequence[Record], finding: Phrasing) -> list[str]:
    """A sentence for each row, if there are few."""
    return [said_of(row["label"], said) + "." for row in rows if len(rows) <= IN_FULL and (said := finding(row))]


def sharing(rows: Sequence[Record], finding: Phrasing) -> dict[str, list[Record]]:
    """The rows with each finding, the commonest first."""
    found = grouped((row | {"finding": said} for row in rows if (said := finding(row))), "finding")
    return dict(sorted(found.items(), key=lambda pair: -len(pair[1])))


def counted_as(rows: Sequence[Record]) -> str:
    """Such as `6 models`; a model under several conditions is several cases."""
    return f"{len(rows)} {'models' if len(grouped(rows, 'group')) == 1 else 'cases'}"


def together(rows: Sequence[Record], finding: Phrasing) -> list[str]:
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
    return [("" if is_few else f"Of {counted_as(rows)}, ") + said + "."] if found else []
