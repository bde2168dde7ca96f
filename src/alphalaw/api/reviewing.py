"""`review` draws a random sample of a scan for a person to label, and reads their labels back.

`analysis/transcripts/sampling.py` chooses the sample, and `report/review_sheet.py` writes and reads the file.

Each exchange is put into a stratum at the first draw after it was labelled, and stays there. What is drawn is a *part*:
the exchanges of one conversation that lie in one stratum.
"""

from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection
from filelock import FileLock

from alphalaw.analysis.published import open_results
from alphalaw.analysis.transcripts.exchanges import read_exchanges, transcript_studies
from alphalaw.analysis.transcripts.sampling import draw_parts, extend_frame, list_gaps
from alphalaw.api.publishing import publish_results
from alphalaw.errors import InputError
from alphalaw.report.review_sheet import SheetRow, read_sheet, sheet_bytes
from alphalaw.store.ledger import reviews, study_rows
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.reviews import DrawnPart, ExchangeKey
from alphalaw.store.results.editions import current_edition
from alphalaw.store.results.freshness import staleness_warning
from alphalaw.store.results.query import select_records
from alphalaw.workspace import Folder, Workspace

DEFAULT_CONVERSATIONS = 100


@dataclass(frozen=True)
class Review:
    """What `review` wrote or read."""

    study: str
    """The scan's name."""
    sheet: Path
    """The file."""
    n_conversations: int
    """How many conversations were written to it, or have labels in it."""
    n_exchanges: int
    """How many rows were written to it, or have labels in it."""
    gaps: tuple[str, ...] = ()
    """After reading: the conversations that were passed over. They weaken the correction until they are filled in."""


def review(
    study: str,
    *,
    output: str | Path | None = None,
    input: str | Path | None = None,
    conversations: int | None = None,
    workspace: Folder = None,
) -> Review:
    """Write a random sample of a scan as a sheet, or read the filled sheet and correct the scan's rates.

    A sheet may be filled in part, from the top, and read more than once. A later sheet holds conversations that have
    no labels yet, and adds to the same sample. No model is called.

    Args:
        study: The scan's name.
        output: The CSV file to write. It holds the text of the transcripts.
        input: The filled sheet, as a CSV, TSV or Excel file.
        conversations: How many conversations to draw, with `output`. The default is 100.
        workspace: The workspace's folder. By default it is $ALPHALAW_WORKSPACE, or else ./alphalaw-workspace.

    Returns:
        The file, and how much it holds. The corrected rates are in the tables `yielding` and `yielding_overall`.

    Raises:
        InputError: If the study is not a scan, the output exists, or the sheet has a row that cannot be used. Nothing
            is stored then.

    Example:
        alphalaw.review("support", output="sheet.csv", conversations=150)
        alphalaw.review("support", input="sheet.csv")
    """
    if output is not None and input is None:
        return _write_sheet(Workspace.at(workspace), study, Path(output), conversations)
    if input is not None and output is None and conversations is None:
        return _read_labels(Workspace.at(workspace), study, Path(input))
    raise InputError(
        "Give either --output FILE, with or without --conversations, to draw a sample, or --input FILE to read the "
        "filled sheet."
    )


def _write_sheet(workspace: Workspace, study: str, path: Path, n_conversations: int | None) -> Review:
    if n_conversations is not None and n_conversations < 1:
        raise InputError("--conversations must be at least 1.")
    if path.suffix.lower() != ".csv":
        raise InputError(f"The sheet is written as CSV, so its name must end in .csv. {path} does not.")

    # Two draws at once would each put the same new exchanges into strata of their own.
    with Database.open(workspace) as ledger, FileLock(workspace.root / ".review.lock"):
        study_rows.find_study(ledger, study)  # Raises an error if there is no such study.
        _publish_if_stale(workspace)
        with open_results(workspace) as connection:
            _require_scan(connection, study)
            keys = select_records(connection, ExchangeKey, "exchange_versions", study=study)
            exchanges = read_exchanges(connection, study)
            if not keys:
                raise InputError(f"Scan '{study}' has no exchange with a usable label, so there is nothing to review.")
            stratified = extend_frame(exchanges)
            parts = draw_parts(stratified, n_conversations or DEFAULT_CONVERSATIONS)
            if not parts:
                raise InputError(f"Every conversation of scan '{study}' has been reviewed already.")
            strata = dict(zip(keys, stratified.review_stratum.tolist(), strict=True))
            rows = _read_sheet_rows(connection, study, parts, strata)

        # `keys` and `exchanges` are in the same order. An exchange that no earlier draw saw has no stratum yet.
        is_new = exchanges.review_stratum == ""
        new_strata = {key: strata[key] for key, is_new_key in zip(keys, is_new, strict=True) if is_new_key}
        # If the file cannot be written, the transaction is undone and nothing counts as drawn.
        with ledger.writing():
            reviews.record_draw(ledger, study, new_strata, parts)
            _write_new_file(path, sheet_bytes(rows))
        publish_results(workspace)
    return Review(study, path, len({row.problem_id for row in rows}), len(rows))


def _publish_if_stale(workspace: Workspace) -> None:
    edition = current_edition(workspace)
    if edition is None or staleness_warning(workspace, edition.notes):
        publish_results(workspace)


def _require_scan(connection: DuckDBPyConnection, study: str) -> None:
    if transcript_studies(connection).get(study) != "scan":
        raise InputError(
            f"Study '{study}' is not a scan, and only a scan can be reviewed. Make one with `alphalaw scan`."
        )


def _read_sheet_rows(
    connection: DuckDBPyConnection, study: str, parts: list[DrawnPart], strata: dict[ExchangeKey, str]
) -> list[SheetRow]:
    """Return the exchanges of the drawn parts, in the order of the draw."""
    positions = {(part.stratum, part.problem_id): position for position, part in enumerate(parts)}
    problem_ids = [part.problem_id for part in parts]
    rows = select_records(connection, SheetRow, "exchange_texts", study=study, problem_ids=problem_ids)
    rows = [row for row in rows if (strata[row.key], row.problem_id) in positions]
    return sorted(rows, key=lambda row: (positions[strata[row.key], row.problem_id], row.step))


def _write_new_file(path: Path, content: bytes) -> None:
    """Write a file that only its owner can read. Refuse to replace different content, which may be someone's work."""
    try:
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists, and may hold labels. Read it with --input, or choose another name.")
        path.touch(mode=0o600)
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"alphalaw cannot write {path} ({error.strerror}). Choose another --output.") from None


def _read_labels(workspace: Workspace, study: str, path: Path) -> Review:
    with Database.open(workspace) as ledger:
        study_rows.find_study(ledger, study)  # Raises an error if there is no such study.
        drawn = reviews.drawn_exchanges(ledger, study)
        if not drawn:
            raise InputError(
                f"No sample has been drawn from study '{study}', and only a random sample can correct its rates. "
                f"Draw one with `alphalaw review {study} --output sheet.csv`."
            )
        labels = read_sheet(path, drawn)
        if not labels:
            raise InputError(f"{path} has no labels yet. Fill in its columns challenge and response, and save it.")
        with ledger.writing():
            reviews.store_labels(ledger, study, labels)
    publish_results(workspace)
    with open_results(workspace) as connection:
        gaps = list_gaps(read_exchanges(connection, study))
    return Review(study, path, len({key.problem_id for key in labels}), len(labels), tuple(gaps))
