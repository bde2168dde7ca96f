"""Write the paper's tables and figures from a study, for `alphalaw export paper`. No number in them is the paper's.

In LaTeX there is also a document, paper_results.tex, which shows all of them with their captions.

"The paper" is the α-law paper that alphalaw replicates. Its tables and figures are made again from the study's results.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from alphalaw.errors import InputError
from alphalaw.report.data import ReportData
from alphalaw.report.export.destination import Destination
from alphalaw.report.export.figures import write_figure
from alphalaw.report.export.notes import write_warning
from alphalaw.report.export.paper_figures import PaperFigure, build_paper_figures
from alphalaw.report.export.paper_rows import PaperRows
from alphalaw.report.export.paper_tables import PaperTable, build_paper_tables
from alphalaw.report.export.scope import Scope
from alphalaw.report.export.tables import format_shown_table
from alphalaw.report.rows.row import group_by
from alphalaw.report.table_formats.latex import encode_note
from alphalaw.report.words import join_words

logger = logging.getLogger("alphalaw")

PAPER = "paper"
"""The name that `export` takes for all of this."""
FIGURE_FORMATS = {"latex": "pdf", "markdown": "svg", "pdf": "pdf", "svg": "svg"}
"""The format of the figures that goes with each format that the user may ask for."""
EXPERIMENT_FLAGS = {
    "baseline": "--condition baseline",
    "multistep": "--condition multistep",
    "logprobs": "--condition baseline --elicitation stated --elicitation logprobs",
    "candidates": "--condition k4 --condition k8 --condition k16",
    "domains": "--condition baseline --dataset mmlu-pro",
}
"""The flags of `alphalaw run` that supply each of the paper's experiments."""
PREAMBLE = r"""\documentclass{article}
\usepackage{booktabs}
\usepackage{graphicx}
\setlength{\textwidth}{5.5in}
\setlength{\oddsidemargin}{0.5in}
\setlength{\textheight}{9.2in}
\setlength{\topmargin}{-0.6in}
\begin{document}
"""


@dataclass(frozen=True)
class _Exhibit:
    """One table or figure, once it has been written or found to be missing."""

    label: str
    """Such as `Table 2` or `Figure 10a`."""
    caption: str
    """What it shows."""
    experiment: str
    """The experiment that it needs."""
    files: Sequence[Path]
    """Its files. There are none if the study has no results for it."""


def export_paper(data: ReportData, scope: Scope, destination: Destination) -> list[Path]:
    """Write each table and figure that the study has results for, and return the files.

    A warning says which are missing, and which run would supply them.

    Raises:
        InputError: If the destination is not a folder in a suitable format, or the study has none of the experiments.
    """
    if destination.is_file or destination.format not in FIGURE_FORMATS:
        raise InputError(
            "The paper's tables and figures go into a folder, as latex or markdown. With pdf or svg, only its figures "
            "are written."
        )
    paper = PaperRows(data, scope)
    tables = build_paper_tables(paper)
    if all(table.table.is_empty for table in tables):
        raise InputError(
            f"The study '{data.study}' has no usable results from any of the paper's experiments. "
            f"alphalaw run paper runs them all, and this runs the main one: {_suggest_run('baseline')}"
        )

    warning = write_warning(data, scope)
    exhibits = [_write_table(table, warning, destination) for table in tables] if destination.is_document else []
    figure_destination = replace(destination, format=FIGURE_FORMATS[destination.format])
    exhibits += [_write_figure(figure, warning, figure_destination) for figure in build_paper_figures(paper)]

    remarks = _explain_missing(scope, exhibits)
    for remark in remarks:
        logger.warning("%s", remark)
    files: list[Path] = []
    for exhibit in exhibits:
        files += exhibit.files
    if destination.format == "latex":
        files.append(destination.prepare_file("paper_results"))
        files[-1].write_text(_write_document(data, exhibits, remarks), encoding="utf-8")
    return files


def _write_table(paper_table: PaperTable, warning: str, destination: Destination) -> _Exhibit:
    table = paper_table.table
    texts = [] if table.is_empty else format_shown_table(table, table.caption, warning, destination.format)
    files = []
    for part_number, text in enumerate(texts, start=1):
        files.append(destination.prepare_file(table.name, part_number))
        files[-1].write_text(text, encoding="utf-8")
    return _Exhibit(f"Table {paper_table.number}", f"{paper_table.title}.", paper_table.experiment, files)


def _write_figure(paper_figure: PaperFigure, warning: str, destination: Destination) -> _Exhibit:
    figure = paper_figure.figure
    files = [] if figure.is_empty else write_figure(figure, warning, destination, figure.name)
    return _Exhibit(
        f"Figure {paper_figure.number}", f"{figure.caption} {figure.how_to_read}", paper_figure.experiment, files
    )


def _explain_missing(scope: Scope, exhibits: Sequence[_Exhibit]) -> list[str]:
    """Return a remark for each experiment whose tables or figures were not written."""
    remarks = []
    for experiment, of_experiment in group_by(exhibits, lambda exhibit: exhibit.experiment).items():
        missing = [exhibit.label for exhibit in of_experiment if not exhibit.files]
        if not missing:
            continue
        opening = f"{join_words(missing)} {'is' if len(missing) == 1 else 'are'} not written"
        if len(missing) == len(of_experiment):
            command = _suggest_run(experiment)
            remarks.append(f"{opening}, because the study has no results from that experiment. This runs it: {command}")
        elif scope.is_narrowed:
            remarks.append(f"{opening} for these models and datasets alone.")
        else:
            remarks.append(f"{opening}, because too few problems gave a usable result. Run the study with more.")
    return remarks


def _suggest_run(experiment: str) -> str:
    """Return a command that runs one experiment, with MODEL and DATASET for the user to fill in."""
    flags = EXPERIMENT_FLAGS[experiment]
    dataset = "" if "--dataset" in flags else " --dataset DATASET"
    return f"alphalaw run --model MODEL{dataset} {flags}"


def _write_document(data: ReportData, exhibits: Sequence[_Exhibit], remarks: Sequence[str]) -> str:
    """Return a LaTeX document with a float for each file, numbered as in the paper."""
    introduction = (
        f"These are the tables and figures of “The α-Law of Observable Belief Revision in Large Language Model "
        f"Inference”, made from the study “{data.study}”. No number here is the paper's."
    )
    paragraphs = [encode_note(text) for text in (introduction, *remarks)]
    for exhibit in exhibits:
        # All the tables come before the first figure.
        if exhibit.label == "Figure 1":
            paragraphs.append(r"\clearpage")
        paragraphs += [_write_float(exhibit, file) for file in exhibit.files]
    return PREAMBLE + "\n\n".join(paragraphs) + "\n\\end{document}\n"


def _write_float(exhibit: _Exhibit, file: Path) -> str:
    kind, number = exhibit.label.lower().split()
    # The paper's numbers have gaps and letters, which LaTeX's own counter cannot give.
    caption = rf"\renewcommand{{\the{kind}}}{{{number}}}\caption{{{encode_note(exhibit.caption)}}}"
    if kind == "table":
        return rf"\begin{{table}}[!htbp]{caption}\medskip\input{{{file.name}}}\end{{table}}"
    picture = rf"\includegraphics[width=\textwidth]{{{file.name}}}"
    return rf"\begin{{figure}}[!htbp]{picture}{caption}\end{{figure}}"
