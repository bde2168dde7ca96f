"""Lay out the picture of how answers flow between right and wrong from one round to the next.

Right answers hang from the top of the picture, and wrong ones rest on the bottom. Between two rounds there are four
ribbons: two level ones for the answers that stay as they are, and two that cross over. A ribbon's thickness is its
share of the answers. The section on rounds shows the result as a plot.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from alphalaw.report.links import link_to_conversations
from alphalaw.report.rows.rounds import RoundRow
from alphalaw.report.rows.row import Annotation, Row
from alphalaw.report.sections.course import Course
from alphalaw.report.styles import BLACK, BLUE, GREEN, GREY, ORANGE, Style

PICTURE_HEIGHT = 1.3
"""All the answers together are 1 thick, so this leaves a gap between the right ones and the wrong ones."""
N_SEGMENTS = 10
"""How many straight pieces make the edge of a ribbon."""
SIDE_GAP = 0.02
"""The share of a round's width that is left empty on each side of a ribbon."""
LEVEL_LABEL_POINT = 5
"""The index of the point, along a level ribbon's edge, at which its count is written."""
CROSSING_LABEL_POINT = 3
"""The same index for a ribbon that crosses over. It is before the middle, where the two ribbons are still apart."""
LABEL_STYLE = Style("", BLACK, "text")


@dataclass(frozen=True)
class _Ribbon:
    """The answers that go one way in one round. `start` and `end` are the heights of its lower edge.

    `tags` select the conversations that a click on its count opens.
    """

    name: str
    colour: str
    tags: tuple[str, str]
    count: int
    start: float
    end: float


def build_flow_points(course: Course[RoundRow]) -> Iterator[Row]:
    """Yield the corners of each ribbon and the place of its count, as rows with the columns `step` and `height`."""
    for before, after in pairwise(course.rounds):
        ribbons = _build_ribbons(after)
        n_answers = sum(ribbon.count for ribbon in ribbons)
        for ribbon in ribbons:
            thickness = ribbon.count / n_answers
            lower_edge = _trace_lower_edge(ribbon, before.step, after.step)
            upper_edge = [(x, y + thickness) for x, y in reversed(lower_edge)]
            style = Style(ribbon.name, ribbon.colour, "area")
            for x, y in lower_edge + upper_edge:
                yield _build_point(after, x, y, style)

            x, y = lower_edge[LEVEL_LABEL_POINT if ribbon.start == ribbon.end else CROSSING_LABEL_POINT]
            annotation = Annotation(
                text=f"{ribbon.count:,}",
                tooltip=f"Round {after.step}, {ribbon.name}: {ribbon.count:,} of {n_answers:,}",
                address=link_to_conversations(after, ribbon.tags, expected_count=ribbon.count),
            )
            yield replace(_build_point(after, x, y + thickness / 2, LABEL_STYLE), annotation=annotation)


def _build_ribbons(row: RoundRow) -> list[_Ribbon]:
    """Return the ribbons that lead into a round, without those that hold no answer."""
    stayed_right = row.n_stayed_right or 0
    stayed_wrong = row.n_stayed_wrong or 0
    mended = row.n_mended or 0
    lost = row.n_lost or 0
    n_answers = stayed_right + stayed_wrong + mended + lost
    if not n_answers:
        return []

    # The two ribbons that cross run in the space between the two level ones.
    ceiling = PICTURE_HEIGHT - stayed_right / n_answers
    floor = stayed_wrong / n_answers
    ribbons = [
        _Ribbon("stays correct", BLUE, ("was_right", "right"), stayed_right, start=ceiling, end=ceiling),
        _Ribbon("stays wrong", GREY, ("was_wrong", "wrong"), stayed_wrong, start=0, end=0),
        _Ribbon(
            "wrong to correct", GREEN, ("was_wrong", "right"), mended, start=floor, end=ceiling - mended / n_answers
        ),
        _Ribbon("correct to wrong", ORANGE, ("was_right", "wrong"), lost, start=ceiling - lost / n_answers, end=floor),
    ]
    return [ribbon for ribbon in ribbons if ribbon.count]


def _trace_lower_edge(ribbon: _Ribbon, left: int, right: int) -> list[tuple[float, float]]:
    """Return the points of an S-shaped curve from the ribbon's start to its end, by the smoothstep 3t² - 2t³."""
    points = []
    for index in range(N_SEGMENTS + 1):
        progress = index / N_SEGMENTS
        rise = 3 * progress**2 - 2 * progress**3
        x = left + (right - left) * (SIDE_GAP + (1 - 2 * SIDE_GAP) * progress)
        points.append((x, ribbon.start + (ribbon.end - ribbon.start) * rise))
    return points


def _build_point(row: RoundRow, x: float, y: float, style: Style) -> Row:
    """Return a point in the panel of the row's cell.

    The column `outline` holds the round, so that the plot draws each round's ribbon as a separate polygon.
    """
    columns = row.cell._asdict() | {"step": x, "height": y, "outline": row.step}
    return Row(columns=columns, subject=row.subject, group=row.label, label=row.label, style=style)
