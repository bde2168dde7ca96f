"""Writing tables and figures to files."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from alphalaw.analysis.tables import ANALYSES
from alphalaw.errors import InputError, describe_unknown
from alphalaw.report.blocks import HEADLINE, Block, ShownTable
from alphalaw.report.data import KEYS, ReportData
from alphalaw.report.figures import Chart, Figure, Plot, grouped
from alphalaw.report.notices import unfinished
from alphalaw.report.numbers import listed
from alphalaw.report.outline import Outline
from alphalaw.report.table_formats.latex import as_latex, latex_parts
from alphalaw.report.table_formats.text import as_csv, as_markdown, markdown_text
from alphalaw.store.results.query import narrow_to_study, quote_identifier, study_names, table_names
from alphalaw.store.results.table import TableRow

log = logging.getLogger("alphalaw")
ENDINGS = {"csv": ".csv", "parquet": ".parquet", "latex": ".tex", "markdown": ".md", "svg": ".svg", "pdf": ".pdf"}
FOR_READERS = ("latex", "markdown")
LONGEST_NAME = 150


@dataclass(frozen=True)
class Destination:
    path: Path
    format: str
    is_file: bool

    def file(self, name: str) -> Path:
        stem = re.sub(r"[^\w.@-]+", "-", name)[:LONGEST_NAME]
        path = self.path if self.is_file else self.path / (stem + ENDINGS[self.format])
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def destination(output: str | Path, format: str | None) -> Destination:
    """A path that ends like one of the formats is a file, unless it is a folder already."""
    path = Path(output).expanduser()
    by_ending = None if path.is_dir() else {ending: name for name, ending in ENDINGS.items()}.get(path.suffix.lower())
    if format is not None and format not in ENDINGS:
        raise InputError(describe_unknown("format", format, ENDINGS))
    if format and by_ending and format != by_ending:
        raise InputError(f"{path.name} is not a {format} file; end its name in {ENDINGS[format]}, or name a folder")
    if not by_ending and path.is_file():
        raise InputError(f"{path} is a file of no known format; end its name in one of {', '.join(ENDINGS.values())}")
    return Destination(path, format or by_ending or "csv", by_ending is not None)


def export(
    connection: DuckDBPyConnection, study: str | None, to: Destination, names: Sequence[str], query: str | None
) -> list[Path]:
    if query is not None and (names or to.format in ("svg", "pdf")):
        raise InputError("a query is written alone, as csv, parquet, latex or markdown")
    for name in [study] if study else study_names(connection):
        for notice in unfinished(ReportData(connection, name)):
            log.warning("in study '%s': %s", name, notice.what)
    if to.format in ("svg", "pdf"):
        return _write_figures(_data(connection, study), to, names)
    if query is not None:
        if study is not None:
            narrow_to_study(connection, study)
        if (relation := connection.sql(query)) is None:
            raise InputError("the query gives no table")
        return _write_tables({"query": relation}, to, None)
    if not names:
        raw = [] if to.is_file else [each.table.name for each in ANALYSES if each.table.name in table_names(connection)]
        names = [HEADLINE, *raw] if to.is_file or to.format in FOR_READERS else raw
    is_raw = all(name in table_names(connection) or not name.startswith(HEADLINE) for name in names)
    data = None if is_raw else _data(connection, study)
    tables = {key: table for name in names for key, table in _tables(connection, study, data, name).items()}
    return _write_tables(tables, to, data)


def _tables(
    connection: DuckDBPyConnection, study: str | None, data: ReportData | None, name: str
) -> Mapping[str, ShownTable | DuckDBPyRelation]:
    if name in table_names(connection):
        relation = connection.table(quote_identifier(name))
        if study is not None and "study" in relation.columns:
            relation = connection.sql(f"from {quote_identifier(name)} where study = ?", params=[study])
        return {name: relation}
    if data is None or not name.startswith(HEADLINE):
        raise InputError(describe_unknown("table", name, [HEADLINE, *table_names(connection)]))
    found = {block.name: block for block in _blocks(data) if isinstance(block, ShownTable) and HEADLINE in block.name}
    if name not in (HEADLINE, *found):
        raise InputError(f"study '{data.study}' has no table '{name}'; choose from {', '.join([HEADLINE, *found])}")
    chosen = {key: table for key, table in found.items() if name in (HEADLINE, key)}
    return chosen or {name: ShownTable(name, "", [], [])}


def _write_tables(
    tables: Mapping[str, ShownTable | DuckDBPyRelation], to: Destination, data: ReportData | None
) -> list[Path]:
    empty = [
        name
        for name, each in tables.items()
        if not (each if isinstance(each, ShownTable) else each.limit(1).fetchall())
    ]
    if empty:
        log.warning("nothing is written for %s: no rows", ", ".join(empty))
    tables = {name: table for name, table in tables.items() if name not in empty}
    if to.is_file and len(tables) > 1 and to.format not in FOR_READERS:
        raise InputError(f"{to.path.name} can hold one table; name it, or give a folder as the output")
    if to.format == "parquet" and data is not None:
        raise InputError("write the headline tables as latex, markdown or csv")
    texts: dict[Path, list[str]] = {}
    for name, table in tables.items():
        if isinstance(table, ShownTable):
            assert data is not None
            for place, text in enumerate(_headline(data, table, to.format), 1):
                texts.setdefault(to.file(name if place == 1 else f"{name}_{place}"), []).append(text)
        elif to.format == "parquet":
            table.to_parquet(str(to.file(name)))
        else:
            write = {"csv": as_csv, "markdown": as_markdown, "latex": as_latex}[to.format]
            texts.setdefault(to.file(name), []).append(write(table.columns, table.fetchall()))
    for path, parts in texts.items():
        path.write_text("\n".join(parts), encoding="utf-8")
    return list(texts) or list(map(to.file, tables))


def _headline(data: ReportData, table: ShownTable, format: str) -> list[str]:
    """The text of each of its files. In LaTeX there are several where one float would not hold it."""
    if format == "csv":
        (names, rows), warnings = table.numbers(), list(filter(None, [_warning(data)]))
        return [as_csv([*names, *["warning"] * len(warnings)], ([*row, *warnings] for row in rows))]
    about = (listed(str(row[name]) for row in table.rows) for name in KEYS[1:] if name in table.rows[0])
    note = f"{table.caption} {' · '.join(about)}. {_warning(data)}".strip()
    if format == "markdown":
        header, *rows = table.flat()
        return [f"{as_markdown(header, rows)}\n{markdown_text(note)}\n"]
    header, rows, headings = table.texts()
    return latex_parts(header, rows, note, headings)


def _warning(data: ReportData) -> str:
    return " ".join(["Simulated."] * data.about["is_simulated"] + [notice.what for notice in unfinished(data)])


def _write_figures(data: ReportData, to: Destination, names: Sequence[str]) -> list[Path]:
    from alphalaw.report.export.drawing import draw

    figures = {block.name: block for block in _blocks(data) if isinstance(block, Chart | Plot)}
    if not figures:
        raise InputError(f"study '{data.study}' has nothing to draw yet")
    if stray := [name for name in names if name not in figures]:
        raise InputError(describe_unknown("figure", stray[0], figures))
    wanted = dict.fromkeys(names or list(figures)[: 1 if to.is_file else None])
    files = [(name, *file) for name in wanted for file in _files(figures[name], each_model=not to.is_file)]
    if to.is_file and len(files) > 1:
        raise InputError(f"that makes {len(files)} figures, and {to.path.name} can hold one; give a folder")
    paths: list[Path] = []
    for name, rows, description in files:
        stem = "_".join([name, *_shared(data, rows)])
        # Names that differ only in punctuation, or beyond the longest name, would share a file.
        paths.append(to.file(stem) if to.file(stem) not in paths else to.file(f"{len(paths)}_{stem}"))
        draw(description, _warning(data), paths[-1])
    return paths


def _files(figure: Figure, *, each_model: bool) -> Iterator[tuple[Sequence[TableRow], TableRow]]:
    """The rows and the description of each: one for a chart, and one for each panel of a plot and each model in it."""
    if isinstance(figure, Chart):
        yield figure.rows, figure.plotly()
        return
    for panel in figure.panels.values():
        models = list(grouped(panel, "who").values())
        yield from ((rows, figure.plotly(rows)) for rows in [panel, *(models if each_model and models[1:] else [])])


def _shared(data: ReportData, rows: Sequence[TableRow]) -> Iterator[str]:
    """For a file's name: the rows' one model and dataset, and elicitation and condition where the study has several."""
    for name in KEYS:
        first, *others = {str(row.get(name) or "") for row in rows}
        if first and not others and (name in KEYS[:2] or data.values(name)[1:]):
            yield data.model(first) if name == "model" else first


def _blocks(data: ReportData) -> list[Block]:
    outline = Outline(data)
    sections = [*outline.questions, *(each for part in outline.folded.values() for each in part)]
    return [block for section in sections for block in section.blocks]


def _data(connection: DuckDBPyConnection, study: str | None) -> ReportData:
    """Headline tables and figures are of one study: by default, the one run last."""
    if not (names := study_names(connection)):
        raise InputError("the workspace holds no study yet")
    if study is None and names[1:]:
        log.warning("using study '%s', the one run last; choose another with --study", names[0])
    return ReportData(connection, study or names[0])
