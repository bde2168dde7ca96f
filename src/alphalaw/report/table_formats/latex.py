"""Write a table as LaTeX that fits a one-column article and needs only the package booktabs.

A tabular neither wraps its cells nor breaks across pages, so this module does both. A table that is too wide is split
into sets of columns, and one that is too long is split into pages. Each piece becomes a tabular of its own.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

from alphalaw.report.table_formats.latex_text import (
    Lines,
    clean_text,
    encode_cell,
    encode_paragraph,
    measure_text,
    wrap_text,
)
from alphalaw.report.table_formats.text import TableRows

TextColumn = list[str]
"""A column's name, followed by the text of each of its cells."""
WrappedColumn = list[Lines]
"""The same, with each text wrapped into lines."""

TABLE_STYLE = r"\footnotesize\frenchspacing\setlength{\tabcolsep}{0.35em}\par\noindent"
TEXT_WIDTH = 76.5
"""The text width of an article at 10, 11 or 12 pt, in widths of a digit."""
COLUMN_GAP = 1.5
"""The space between two columns, in widths of a digit."""
PAGE_LINES = 40
"""How many lines a float can hold beside its caption."""
GROUP_HEADING_LINES = 2
WRAP_WIDTHS = (60, 44, 32, 26, 22, 19, 16, 14)
"""A table's cells are wrapped at the first of these numbers of characters at which the table fits."""
MAX_HEADING_CHARACTERS = 100
MAX_CELL_CHARACTERS = 400
MAX_NOTE_CHARACTERS = 2000


def as_latex(names: Sequence[str], rows: TableRows, note: str = "") -> str:
    """Return a whole table as LaTeX, as one tabular or as several in a row."""
    return "".join(as_latex_parts(names, rows, note))


def as_latex_parts(
    names: Sequence[str], rows: TableRows, note: str = "", group_headings: Sequence[str] = ()
) -> list[str]:
    """Return a table as pieces of LaTeX that each fit one float.

    Args:
        names: The columns' names.
        rows: The values of each row.
        note: Text to set under each piece.
        group_headings: For each row, the heading that it stands under. By default there are no headings.
    """
    columns = []
    for index, name in enumerate(names):
        cells = [clean_text(row[index], MAX_CELL_CHARACTERS) for row in rows]
        columns.append([clean_text(name, MAX_HEADING_CHARACTERS), *cells])

    tabulars: list[str] = []
    for column_set in _split_columns(columns):
        tabulars += _write_tabulars(_wrap_to_fit(column_set), group_headings or [""] * len(rows))

    parts = []
    for number, tabular in enumerate(tabulars, start=1):
        footer = ""
        if note:
            text = f"{note} Part {number} of {len(tabulars)}." if len(tabulars) > 1 else note
            footer = "\\par\\smallskip\\raggedright\n" + encode_note(text)
        parts.append(f"{{{TABLE_STYLE}\n{tabular}{footer}\\par\\medskip}}\n")
    return parts


def encode_note(text: str) -> str:
    """Return a paragraph of plain text as LaTeX."""
    return encode_paragraph(clean_text(text, MAX_NOTE_CHARACTERS))


def _split_columns(columns: Sequence[TextColumn]) -> list[list[TextColumn]]:
    """Return sets of columns that each fit the text width. Each set repeats the column that tells the rows apart."""
    min_widths = [_measure_column(_wrap_column(column, min(WRAP_WIDTHS))) for column in columns]
    # The first column whose cells differ is taken to tell the rows apart.
    naming_index = next((index for index, column in enumerate(columns) if len(set(column[1:])) > 1), 0)

    index_sets: list[list[int]] = [[]]
    for index, width in enumerate(min_widths):
        space_for_others = TEXT_WIDTH - width
        if sum(min_widths[other] for other in index_sets[-1]) > space_for_others:
            can_repeat_names = naming_index < index and min_widths[naming_index] <= space_for_others
            index_sets.append([naming_index] if can_repeat_names else [])
        index_sets[-1].append(index)
    return [[columns[index] for index in indices] for indices in index_sets]


def _wrap_to_fit(columns: Sequence[TextColumn]) -> list[WrappedColumn]:
    """Return the columns wrapped as little as is needed. `_split_columns` ensures that the narrowest wrap fits."""
    for max_characters in WRAP_WIDTHS:
        wrapped = [_wrap_column(column, max_characters) for column in columns]
        if sum(map(_measure_column, wrapped)) <= TEXT_WIDTH:
            break
    return wrapped


def _wrap_column(column: TextColumn, max_characters: int) -> WrappedColumn:
    """Wrap a column's cells. Its name is wrapped to the width of the cells, or of its own longest word."""
    name, *texts = column
    cells = [wrap_text(text, max_characters) for text in texts]
    longest_line = max(map(len, chain(name.split(), *cells)), default=0)
    name_width = min(max(longest_line, 1), max_characters)
    return [wrap_text(name, name_width), *cells]


def _measure_column(column: WrappedColumn) -> float:
    """Return a column's width with the gap after it, in widths of a digit."""
    return COLUMN_GAP + max(map(measure_text, set(chain.from_iterable(column))))


def _write_tabulars(columns: Sequence[WrappedColumn], group_headings: Sequence[str]) -> Iterator[str]:
    """Yield a tabular for each page that these columns need."""
    import pandas as pd

    header, *rows = zip(*columns, strict=True)
    header_height = max(map(len, header))
    for page in _split_into_pages(rows, group_headings, PAGE_LINES - header_height):
        frame = pd.DataFrame(page, columns=[encode_cell(name) for name in header])
        yield frame.to_latex(index=False, column_format=f"@{{}}{'l' * len(columns)}@{{}}")


def _split_into_pages(
    rows: Sequence[Sequence[Lines]], group_headings: Sequence[str], page_height: int
) -> Iterator[list[list[str]]]:
    """Yield each page's rows of LaTeX cells.

    The rows under one heading stay on one page if they fit. Otherwise the next page repeats the heading.
    """
    row_heights = [max(map(len, row)) for row in rows]
    group_heights = dict.fromkeys(group_headings, GROUP_HEADING_LINES)
    for row_height, heading in zip(row_heights, group_headings, strict=True):
        group_heights[heading] += row_height

    page: list[list[str]] = []
    used_height = 0
    current_heading = ""
    for row, row_height, heading in zip(rows, row_heights, group_headings, strict=True):
        # At a group's first row, a new page is started unless the whole group fits on the current page.
        needed_height = row_height if heading == current_heading else group_heights[heading]
        if page and used_height + needed_height > page_height:
            yield page
            page = []
            used_height = 0
            current_heading = ""
        if heading != current_heading:
            page.append(_write_heading_row(heading, n_columns=len(row)))
            used_height += GROUP_HEADING_LINES
            current_heading = heading
        page.append([encode_cell(cell) for cell in row])
        used_height += row_height
    yield page


def _write_heading_row(heading: str, n_columns: int) -> list[str]:
    """Return a row with a heading in italics. It runs on over the other columns, and does not widen the first."""
    text = encode_cell(wrap_text(clean_text(heading, MAX_HEADING_CHARACTERS), max(WRAP_WIDTHS)))
    return [rf"\addlinespace\rlap{{\itshape {text}}}"] + [""] * (n_columns - 1)
