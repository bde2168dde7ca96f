"""What a section's builder returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from alphalaw.report.rows.row import Row


@dataclass(frozen=True, kw_only=True)
class SectionContent:
    """What one section has to say about one study. A section with no answer and no rows to show is left out."""

    rows: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    """The sets of rows that its figures and tables show, under the names that sections.yaml uses.

    `cells` is the default set.
    """
    answer: Sequence[str] = ()
    """The sentences that answer the section's title. If the section leads the report, the first is the headline."""
    design: str = ""
    """What happened after the first answer, as a whole sentence. It ends the description of the study.

    Only a section that gives this sentence can lead the report, which means to stand on its first screen.
    """
    notes: Sequence[str] = ()
    """Sentences on numbers that are missing or need care."""
