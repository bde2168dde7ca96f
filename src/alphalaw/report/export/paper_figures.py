"""Build the paper's figures from a study. paper_figures.yaml lists them.

Figure 9 is a drawing of a theorem, and figure 13 only repeats the others, so neither is made.
"""

from dataclasses import dataclass
from importlib.resources import files

from ruamel.yaml import YAML

from alphalaw.report.blocks.building import MAIN_ROWS, BlockSpec, build_block
from alphalaw.report.blocks.chart import Chart
from alphalaw.report.blocks.plot import Plot
from alphalaw.report.export.paper_rows import PaperRows
from alphalaw.report.rows.entries import Entry
from alphalaw.report.sections.details import find_fallback_limit

FIGURE_PREFIX = "paper_figure_"


@dataclass(frozen=True)
class PaperFigure:
    """One of the paper's figures, or one part of it."""

    number: str
    """Its number in the paper, such as `3` or `10a`."""
    experiment: str
    """The experiment that it needs, as a key of `paper.EXPERIMENT_FLAGS`."""
    figure: Chart | Plot
    """The figure. It is empty if the study lacks the experiment."""


def build_paper_figures(paper: PaperRows) -> list[PaperFigure]:
    """Return the paper's figures, in order."""
    text = (files("alphalaw.report.export") / "paper_figures.yaml").read_text(encoding="utf-8")
    limit = Entry(find_fallback_limit(paper.data))
    figures = []
    for settings in YAML(typ="safe").load(text):
        number = str(settings.pop("number"))
        experiment = settings.pop("experiment", "baseline")
        source = settings.pop("rows")
        rows = paper.read_baseline(source) if settings.pop("only_baseline", False) else paper.read(source)
        # The figure of fallback rates also draws the rate above which a model is excluded.
        if source == "quality":
            rows = [row.with_entries(limit=limit) for row in rows]

        spec = BlockSpec(name=FIGURE_PREFIX + number, **settings)
        figure = build_block(paper.data, spec, {MAIN_ROWS: rows})
        assert isinstance(figure, Chart | Plot)
        figures.append(PaperFigure(number, experiment, figure))
    return figures
