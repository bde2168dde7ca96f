"""Read sections.yaml, which lists the report's sections in order. `outline` builds them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pkgutil import resolve_name

from ruamel.yaml import YAML

from alphalaw.report.blocks.building import BlockSpec
from alphalaw.report.data import ReportData
from alphalaw.report.sections.content import SectionContent


@dataclass(frozen=True, kw_only=True)
class SectionSpec:
    """One section's entry in sections.yaml."""

    title: str
    """Its heading, which is usually the question that it answers."""
    blocks: Sequence[BlockSpec]
    """Its figures and tables. Those that turn out empty are left out."""
    builder: str | None = None
    """The function in this package that writes its sentences, such as `debate.build_debate_section`.

    A section without one has only figures and tables.
    """
    introduction: str = ""
    """What a reader needs to know about the design or the method."""
    nav_label: str = ""
    """Its name in the page's navigation bar."""
    fold: str | None = None
    """The heading of the closed part at the end of the page that holds it. None puts it among the open questions.

    A section that has both a fold and a `nav_label` is folded away only if `ReportData.has_profile_design`.
    """
    always_summarise_tables: bool = False
    """Whether the text summaries always show its tables whose names start with `headline`.

    Otherwise they do so only if it is the report's first section, or if a table has too many models to name in
    sentences.
    """

    def build_content(self, data: ReportData) -> SectionContent:
        """Return what the section's builder makes of a study."""
        if self.builder is None:
            return SectionContent()
        content: SectionContent = resolve_name(f"alphalaw.report.sections.{self.builder}")(data)
        return content


@cache
def load_section_specs(file_name: str) -> tuple[SectionSpec, ...]:
    """Return every section's entry, in the order of the file, which is sections.yaml or transcripts.yaml."""
    text = (files("alphalaw.report.sections") / file_name).read_text(encoding="utf-8")
    specs = []
    for settings in YAML(typ="safe").load(text):
        blocks = [BlockSpec(**block_settings) for block_settings in settings.pop("blocks")]
        specs.append(SectionSpec(**settings, blocks=blocks))
    return tuple(specs)
