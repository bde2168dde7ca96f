"""Build a study's sections and put them in order. The page, the summaries and the exports all start here.

A fold is a closed part at the end of the page, which the reader can open. The other sections are shown open.
"""

from dataclasses import dataclass, replace
from functools import cached_property

from alphalaw.report.blocks.building import MAIN_ROWS, Block, build_block
from alphalaw.report.blocks.chart import Chart
from alphalaw.report.blocks.plot import Plot
from alphalaw.report.blocks.table import ShownTable
from alphalaw.report.blocks.trace_view import TraceView
from alphalaw.report.data import ReportData
from alphalaw.report.naming import lower_unnamed_model
from alphalaw.report.notices import Notice, list_notices
from alphalaw.report.sections.catalogue import SectionSpec, load_section_specs
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.study_description import describe_scope, describe_study
from alphalaw.report.transcript_notices import list_transcript_notices


@dataclass(frozen=True)
class Section:
    """One section of one study's report."""

    spec: SectionSpec
    """Its entry in sections.yaml."""
    content: SectionContent
    """Its sentences."""
    blocks: list[Block]
    """Its figures and tables, without those that are empty."""

    @property
    def title(self) -> str:
        """Its heading."""
        return self.spec.title

    @property
    def figures(self) -> list[Chart | Plot]:
        """Its charts and plots."""
        return [block for block in self.blocks if isinstance(block, Chart | Plot)]

    @property
    def trace_views(self) -> list[TraceView]:
        """Its views of a model's reasoning."""
        return [block for block in self.blocks if isinstance(block, TraceView)]

    @property
    def tables(self) -> list[ShownTable]:
        """Its tables."""
        return [block for block in self.blocks if isinstance(block, ShownTable)]


NO_RESULT = Section(
    SectionSpec(title="What was found?", blocks=[]), SectionContent(answer=["There is no result to show."]), blocks=[]
)
"""The first section of a report in which no real section has an answer to lead with."""


@dataclass(frozen=True)
class Outline:
    """Everything that the report says about one study. Each part is built when it is first needed."""

    data: ReportData
    """The study's results."""

    @cached_property
    def notices(self) -> list[Notice]:
        """What is wrong with the study or missing from it."""
        return list_transcript_notices(self.data) if self.data.transcript_kind else list_notices(self.data)

    @cached_property
    def questions(self) -> list[Section]:
        """The sections that are shown open. The first is the lead, which answers the study's own question."""
        sections = self._build_sections(fold=None)
        lead = next(filter(_can_lead, sections), NO_RESULT)
        return [lead, *(section for section in sections if section is not lead)]

    @property
    def lead(self) -> Section:
        """The section on the first screen."""
        return self.questions[0]

    @cached_property
    def folded(self) -> dict[str, list[Section]]:
        """The sections that are folded away at the end of the page, by the heading of their fold."""
        headings = dict.fromkeys(spec.fold for spec in self._specs if spec.fold)
        folds = {heading: self._build_sections(heading) for heading in headings}
        return {heading: sections for heading, sections in folds.items() if sections}

    @property
    def all_sections(self) -> list[Section]:
        """The open sections and then the folded ones."""
        sections = list(self.questions)
        for folded_sections in self.folded.values():
            sections += folded_sections
        return sections

    @property
    def what_was_done(self) -> str:
        """Sentences on who answered how many problems and what happened next. It is empty if there is no result."""
        return describe_study(self.data, self.lead.content)

    @property
    def _specs(self) -> tuple[SectionSpec, ...]:
        return load_section_specs("transcripts.yaml" if self.data.transcript_kind else "sections.yaml")

    def _build_sections(self, fold: str | None) -> list[Section]:
        """Return the sections of one fold that have something to show."""
        sections = []
        for spec in self._specs:
            if self._fold_of(spec) != fold:
                continue
            content = self._finish_sentences(spec.build_content(self.data))
            blocks = [build_block(self.data, block_spec, content.rows) for block_spec in spec.blocks]
            blocks = [block for block in blocks if not block.is_empty]
            if blocks or content.answer:
                sections.append(Section(spec, content, blocks))
        return sections

    def _finish_sentences(self, content: SectionContent) -> SectionContent:
        """Add which part of the study an answer is about, and put "The logged model" in lower case mid-sentence."""
        answer = list(content.answer)
        scope = describe_scope(self.data, content.rows.get(MAIN_ROWS, []), answer)
        if answer and scope:
            answer.append(scope)
        return replace(
            content,
            answer=[lower_unnamed_model(sentence) for sentence in answer],
            notes=[lower_unnamed_model(note) for note in content.notes],
        )

    def _fold_of(self, spec: SectionSpec) -> str | None:
        """Return the heading of the fold that holds a section, or None if it is shown open.

        Only the section on α has both a fold and a place in the navigation bar. It is shown open unless the study
        has the conditions for a profile, which tell the model several different reliabilities.
        """
        if spec.nav_label and not self.data.has_profile_design:
            return None
        return spec.fold


def _can_lead(section: Section) -> bool:
    """Return whether a section has an answer, and a `design`: the sentence on what followed the first answer."""
    return bool(section.content.design and section.content.answer)
