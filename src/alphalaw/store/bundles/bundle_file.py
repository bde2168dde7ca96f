"""Writing and unpacking a bundle's zip file.

The file holds a manifest, a file of JSON lines for each ledger table, and a study file. A bundle comes from someone
else, so unpacking trusts none of it: nothing is extracted to disk, sizes and types are checked, and no name from the
bundle reaches SQL unless it is one of our own.
"""

import json
import math
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import BaseModel, Field, ValidationError

from alphalaw.errors import InputError
from alphalaw.sql import migrations
from alphalaw.store.bundles.scrubbing import Scrubber
from alphalaw.store.bundles.study_file import build_study_file
from alphalaw.store.ledger import study_rows
from alphalaw.store.ledger.connection import in_chunks
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.database_errors import StatementError
from alphalaw.store.ledger.studies import stored_locked_settings
from alphalaw.store.ledger.study_rows import Row

BUNDLE_FORMAT = 1
MANIFEST = "alphalaw-bundle.json"
BUNDLED_TABLES = (*study_rows.STUDY_TABLES, *study_rows.COST_TABLES)

MAX_UNPACKED_BYTES = 16 * 10**9
MAX_ROW_BYTES = 64 * 10**6
MAX_EXPANSION = 400
"""How many times its own size a zip file may unpack to. Real replies reach about 20, and one repeated byte 1,000."""
MAX_CAUSE_CHARACTERS = 300
ZIP_ENCRYPTED_FLAG = 0x1
PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "text": (str,),
    "integer": (int,),
    "bigint": (int,),
    "double": (int, float),
}
"""The types that a JSON value may have, by the first word of its column's SQL type."""


class Manifest(BaseModel, strict=True):
    """The file in a bundle that says what the bundle holds."""

    format: int = Field(ge=1)
    """The version of the bundle's own layout."""
    ledger_format: int = Field(ge=1)
    """The format of the ledger that wrote it. The rows have that format's columns."""
    study: str = Field(min_length=1)
    """The study's name."""
    n_rows: dict[str, int]
    """The number of rows, by table."""


@dataclass(frozen=True)
class BundleCounts:
    """How much a bundle holds, or how much of it was new to a ledger."""

    n_trials: int
    """Finished trials, or imported revisions."""
    n_replies: int
    """Stored replies."""


@dataclass(frozen=True)
class UnpackedBundle:
    """A bundle whose rows have been read."""

    ledger: Database
    """A temporary ledger of the newest format, which holds nothing else."""
    study: str
    """The study's name in the bundle."""


# Writing


def write_bundle(database: Database, study: str, scrubber: Scrubber, output: Path) -> BundleCounts:
    """Write a study's bundle. The file appears only once it is complete, and only its owner can read it.

    Args:
        database: The ledger, inside `Database.snapshot`, so that all the tables are read at one moment.
        study: The study's name.
        scrubber: Takes API keys and local paths out of the rows.
        output: The zip file to write.

    Raises:
        InputError: If the file cannot be written, or would be too large to unpack.
    """
    scrubbed_study = scrubber.scrub("studies", study_rows.study_row(database, study))
    study_file = build_study_file(json.loads(scrubbed_study["definition"]))
    draft = output.with_name(f".{output.name}.{os.getpid()}")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(0o600, exist_ok=False)
        with ZipFile(draft, "w", ZIP_DEFLATED) as archive:
            n_rows = dict.fromkeys(BUNDLED_TABLES, 0)
            for table in BUNDLED_TABLES:
                with archive.open(f"{table}.jsonl", "w", force_zip64=True) as file:
                    for row in _rows_to_bundle(database, table, study):
                        file.write(json.dumps(scrubber.scrub(table, row)).encode() + b"\n")
                        n_rows[table] += 1
            if study_file:
                archive.writestr("study.yaml", study_file)
            ledger_format = database.format_version()
            manifest = Manifest(format=BUNDLE_FORMAT, ledger_format=ledger_format, study=study, n_rows=n_rows)
            archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
            _check_size(archive, draft.stat().st_size, output)
        draft.replace(output)
    except OSError as error:
        raise InputError(f"alphalaw cannot write {output} ({error.strerror}). Choose another --output.") from None
    finally:
        if draft.exists():
            draft.unlink()
    return BundleCounts(n_trials=n_rows["trials"] + n_rows["imports"], n_replies=n_rows["calls"])


def _rows_to_bundle(database: Database, table: str, study: str) -> Iterator[Row]:
    if table != "calls":
        yield from study_rows.read_rows(database, table, study)
        return
    # The study also needs the replies that other studies paid for and it reused. Those studies are not in the bundle,
    # so their names get the suffix " (elsewhere)".
    call_ids = study_rows.used_call_ids(database, study) | study_rows.paid_call_ids(database, study)
    for call in study_rows.calls_by_id(database, call_ids):
        payer = call["study"]
        if payer != study and not study_rows.is_former_study(payer):
            call["study"] = payer + study_rows.ELSEWHERE
        yield call


# Reading


def bundled_study_name(path: Path) -> str | None:
    """Return the name of the study in a bundle, or None if the file is not a bundle that we can read."""
    try:
        with ZipFile(path) as archive:
            return _read_manifest(archive, _find_folder(archive), path).study
    except (BadZipFile, OSError, ValueError, InputError, zlib.error):
        return None


@contextmanager
def unpack_bundle(path: Path) -> Iterator[UnpackedBundle]:
    """Read a bundle into a temporary ledger, which is removed when the block ends.

    Raises:
        InputError: If the file cannot be read, is damaged, is too large, or comes from a newer version of alphalaw.
    """
    with Database(workspace=None) as ledger:
        try:
            with ZipFile(path) as archive:
                _check_size(archive, path.stat().st_size, path)
                folder = _find_folder(archive)
                manifest = _read_manifest(archive, folder, path)
                # The rows go into tables of their own format, and are then upgraded as any older ledger is.
                ledger.migrate(to=manifest.ledger_format)
                _insert_rows(ledger, archive, folder, manifest)
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise InputError(
                f"alphalaw cannot read {path} ({error.strerror}). Check the file's path and permissions."
            ) from None
        except (BadZipFile, EOFError, zlib.error, OSError, NotImplementedError) as error:
            raise InputError(
                f"{path} is not a whole zip file ({error}), so nothing was imported. Download or copy it again."
            ) from None
        except (ValueError, OverflowError, RecursionError, StatementError) as error:
            raise malformed_bundle_error(path, str(error)) from None
        try:
            ledger.migrate()
            # Reading the locked settings here refuses a bundle in which they are damaged.
            stored_locked_settings(ledger, manifest.study)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise malformed_bundle_error(path, f"a record cannot be read ({error!r})") from None
        yield UnpackedBundle(ledger, manifest.study)


def malformed_bundle_error(path: Path, cause: str) -> InputError:
    """Return the error for a zip file whose contents are not a valid bundle. `cause` says what is wrong with it."""
    cause = cause[:MAX_CAUSE_CHARACTERS].rstrip(".")
    return InputError(f"{path} is not a valid bundle, so nothing was imported: {cause}.")


def _check_size(archive: ZipFile, packed_bytes: int, path: Path) -> None:
    # The declared sizes can be trusted, because zipfile reads no more of a member than its declared size.
    unpacked_bytes = sum(member.file_size for member in archive.infolist())
    plausible_bytes = max(MAX_EXPANSION * packed_bytes, MAX_ROW_BYTES)
    if unpacked_bytes > min(plausible_bytes, MAX_UNPACKED_BYTES):
        raise InputError(
            f"{path} is too large, so nothing was changed. It unpacks to {unpacked_bytes / 1e6:,.0f} MB. A bundle may "
            f"unpack to at most {MAX_UNPACKED_BYTES / 1e6:,.0f} MB, and to at most {MAX_EXPANSION} times its own size."
        )


def _find_folder(archive: ZipFile) -> str:
    """Return the prefix of the bundle's files. It is empty unless the bundle was unzipped and zipped again."""
    manifests = [name for name in archive.namelist() if name.rpartition("/")[2] == MANIFEST]
    if len(manifests) != 1:
        raise ValueError(f"a bundle must hold one {MANIFEST}. If this is a zipped log, unzip it and import its files")
    return manifests[0].removesuffix(MANIFEST)


def _read_manifest(archive: ZipFile, folder: str, path: Path) -> Manifest:
    for member in archive.infolist():
        if member.flag_bits & ZIP_ENCRYPTED_FLAG or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise ValueError("it is encrypted, or compressed by another method than deflate")
    with archive.open(folder + MANIFEST) as file:
        fields = _parse_object(file.read(MAX_ROW_BYTES), MANIFEST)

    # The versions are checked first, since a newer manifest may not fit the class `Manifest` at all.
    for key, newest in (("format", BUNDLE_FORMAT), ("ledger_format", len(migrations()))):
        if isinstance(fields.get(key), int) and fields[key] > newest:
            raise InputError(
                f"A newer version of alphalaw wrote {path}, so nothing was imported. It has {key.replace('_', ' ')} "
                f"{fields[key]}, and this version reads up to {newest}. Upgrade alphalaw to import it."
            )
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        bad_field = error.errors()[0]["loc"][0]
        raise ValueError(f"{MANIFEST} has no usable '{bad_field}'") from None


def _insert_rows(ledger: Database, archive: ZipFile, folder: str, manifest: Manifest) -> None:
    tables = [table for table in BUNDLED_TABLES if table in ledger.tables()]
    mismatched = set(tables).symmetric_difference(manifest.n_rows)
    if mismatched:
        raise ValueError(
            f"its tables are not those of ledger format {manifest.ledger_format}, starting with '{min(mismatched)}'"
        )
    with ledger.writing():
        for table in tables:
            member = f"{folder}{table}.jsonl"
            if member not in archive.namelist():
                raise ValueError(f"it lacks {member}")
            with archive.open(member) as file:
                for chunk in in_chunks(_read_valid_rows(ledger, table, file, manifest.study)):
                    study_rows.insert_rows(ledger, table, chunk)
            n_rows = ledger.value(f"select count(*) from {table}")
            if n_rows != manifest.n_rows[table]:
                raise ValueError(f"{member} has {n_rows} rows, not {manifest.n_rows[table]}")
    if manifest.n_rows["studies"] != 1:
        raise ValueError("it holds no study")


def _read_valid_rows(ledger: Database, table: str, file: IO[bytes], study: str) -> Iterator[Row]:
    """Yield a table's rows, and raise `ValueError` at one that does not fit. SQLite itself would store any type."""
    allowed_types = {}
    for column, sql_type in ledger.run("select name, lower(type) from pragma_table_info(?)", table):
        allowed_types[column] = (*PYTHON_TYPES[sql_type.split()[0]], type(None))

    # Unlike `for line in file`, this never holds more than MAX_ROW_BYTES of a line in memory.
    lines = iter(lambda: file.readline(MAX_ROW_BYTES), b"")
    for line_number, line in enumerate(lines, start=1):
        location = f"{table}.jsonl, line {line_number},"
        row = _parse_object(line, location)
        mismatched = set(row).symmetric_difference(allowed_types)
        if mismatched:
            raise ValueError(f"{location} does not have the table's columns, starting with '{min(mismatched)}'")
        for column, value in row.items():
            is_nan_or_infinite = isinstance(value, float) and not math.isfinite(value)
            if type(value) not in allowed_types[column] or is_nan_or_infinite:
                raise ValueError(f"{location} has no usable '{column}'")
        # A "former" study is a payer that is not in the ledger, such as "NAME (elsewhere)".
        is_reused_call = table == "calls" and study_rows.is_former_study(str(row["study"]))
        if row["study"] != study and not is_reused_call:
            raise ValueError(f"{location} belongs to another study")
        if "tick" in row:
            row["tick"] = ledger.tick
        yield row


def _parse_object(text: bytes, location: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise ValueError(f"{location} is not a JSON object of at most {MAX_ROW_BYTES // 10**6} MB")
    return value
