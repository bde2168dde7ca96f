"""A bundle: one study's rows in a zip file, as a manifest and a file of JSON lines for each table."""

import json
import math
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import BaseModel, Field, ValidationError

from alphalaw.errors import InputError
from alphalaw.sql import migrations
from alphalaw.store.bundles.scrubbing import Scrubber
from alphalaw.store.ledger import study_rows
from alphalaw.store.ledger.connection import CHUNK_SIZE
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.database_errors import StatementError
from alphalaw.store.ledger.studies import stored_locked_settings
from alphalaw.store.ledger.study_rows import Row

FORMAT = 1
MANIFEST = "alphalaw-bundle.json"
MOST_BYTES, MOST_ROW_BYTES = 16 * 10**9, 64 * 10**6
MOST_EXPANSION = 400
"""How many times its size a zip file may unpack to. Replies reach about 20, and a run of one byte 1,000."""
TYPES: dict[str, tuple[type, ...]] = {"text": (str,), "integer": (int,), "bigint": (int,), "double": (int, float)}


class Manifest(BaseModel, strict=True):
    format: int = Field(ge=1)
    ledger_format: int = Field(ge=1)
    """The rows have the columns of this format."""
    study: str = Field(min_length=1)
    n_rows: dict[str, int]
    """By table."""


@dataclass(frozen=True)
class UnpackedBundle:
    """A bundle's study, alone in a temporary ledger of the newest format."""

    ledger: Database
    study: str


def write_bundle(database: Database, study: str, scrubber: Scrubber, study_file: str | None, output: Path) -> Manifest:
    """Call it in a snapshot. The file appears only once it is whole, and only its owner can read it."""
    ids = study_rows.used_call_ids(database, study) | study_rows.paid_call_ids(database, study)
    tables = {
        table: study_rows.read_rows(database, table, study)
        for table in (*study_rows.STUDY_TABLES, *study_rows.COST_TABLES)
    }
    tables["calls"] = (_with_payer(call, study) for call in study_rows.calls_by_id(database, ids))
    manifest = Manifest(
        format=FORMAT, ledger_format=database.format_version(), study=study, n_rows=dict.fromkeys(tables, 0)
    )
    draft = output.with_name(f".{output.name}.{os.getpid()}")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(0o600, exist_ok=False)
        with ZipFile(draft, "w", ZIP_DEFLATED) as archive:
            for table, rows in tables.items():
                with archive.open(f"{table}.jsonl", "w", force_zip64=True) as file:
                    for row in rows:
                        file.write(json.dumps(scrubber.scrub(table, row)).encode() + b"\n")
                        manifest.n_rows[table] += 1
            if study_file:
                archive.writestr("study.yaml", study_file)
            archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
            _check_size(archive, draft.stat().st_size, output)
        draft.replace(output)
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()
    return manifest


def bundled_study_name(path: Path) -> str | None:
    """The study that a file is a bundle of, if it is one."""
    try:
        with ZipFile(path) as archive:
            return _manifest(archive, path)[1].study
    except (BadZipFile, OSError, ValueError, InputError, zlib.error):
        return None


def _with_payer(call: Row, study: str) -> Row:
    is_settled = call["study"] == study or study_rows.is_former_study(call["study"])
    return call if is_settled else call | {"study": call["study"] + study_rows.ELSEWHERE}


@contextmanager
def unpack_bundle(path: Path) -> Iterator[UnpackedBundle]:
    """Nothing is extracted to a file, and no name from the bundle reaches SQL unless it is one of our own."""
    with Database(None) as ledger:
        try:
            with ZipFile(path) as archive:
                _check_size(archive, path.stat().st_size, path)
                folder, manifest = _manifest(archive, path)
                ledger.migrate(to=manifest.ledger_format)
                _fill(ledger, archive, folder, manifest)
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except (BadZipFile, EOFError, zlib.error, OSError, NotImplementedError) as error:
            raise InputError(f"{path} is not a whole zip file ({error}); get it again. Nothing was imported") from None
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
    return InputError(f"{path} is not a bundle as alphalaw writes them: {cause[:300]}. Nothing was imported")


def _check_size(archive: ZipFile, packed: int, path: Path) -> None:
    """zipfile reads no more of a member than its declared size."""
    size = sum(member.file_size for member in archive.infolist())
    if size > min(MOST_BYTES, max(MOST_EXPANSION * packed, MOST_ROW_BYTES)):
        raise InputError(
            f"{path} is too large: it unpacks to {size / 1e6:,.0f} MB, and a bundle may hold "
            f"{MOST_BYTES / 1e6:,.0f} MB and {MOST_EXPANSION} times its own size. Nothing was changed"
        )


def _manifest(archive: ZipFile, path: Path) -> tuple[str, Manifest]:
    """Also the folder that it is in, for a bundle that was unzipped and zipped again."""
    found = [name for name in archive.namelist() if name.rpartition("/")[2] == MANIFEST]
    if len(found) != 1:
        raise ValueError(f"it must hold one {MANIFEST}. To import a log of revisions, unzip it first")
    if any(each.flag_bits & 1 or each.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for each in archive.infolist()):
        raise ValueError("it is encrypted, or compressed by another method than deflate")
    with archive.open(found[0]) as file:
        given = _parsed(file.read(MOST_ROW_BYTES), MANIFEST)
    for key, newest in (("format", FORMAT), ("ledger_format", len(migrations()))):
        if isinstance(given.get(key), int) and given[key] > newest:
            raise InputError(
                f"{path} has {key.replace('_', ' ')} {given[key]}, but this alphalaw reads up to {newest}; "
                "upgrade alphalaw. Nothing was imported"
            )
    try:
        return found[0].removesuffix(MANIFEST), Manifest.model_validate(given)
    except ValidationError as error:
        raise ValueError(f"{MANIFEST} has no usable '{error.errors()[0]['loc'][0]}'") from None


def _fill(ledger: Database, archive: ZipFile, folder: str, manifest: Manifest) -> None:
    tables = [table for table in (*study_rows.STUDY_TABLES, *study_rows.COST_TABLES) if table in ledger.tables()]
    if odd := set(tables) ^ set(manifest.n_rows):
        raise ValueError(f"its tables are not those of ledger format {manifest.ledger_format}: see '{min(odd)}'")
    with ledger.writing():
        for table in tables:
            if (name := f"{folder}{table}.jsonl") not in archive.namelist():
                raise ValueError(f"it lacks {name}")
            with archive.open(name) as file:
                rows = _checked(ledger, table, iter(lambda: file.readline(MOST_ROW_BYTES), b""), manifest.study)
                while chunk := list(islice(rows, CHUNK_SIZE)):
                    study_rows.insert_rows(ledger, table, chunk)
            if (found := ledger.value(f"select count(*) from {table}")) != manifest.n_rows[table]:
                raise ValueError(f"{name} has {found} rows, not {manifest.n_rows[table]}")
    if manifest.n_rows["studies"] != 1:
        raise ValueError("it holds no study")


def _checked(ledger: Database, table: str, lines: Iterable[bytes], study: str) -> Iterator[Row]:
    """SQLite stores any value in any column, so the types are checked here."""
    declared = ledger.run("select name, lower(type) from pragma_table_info(?)", table)
    types = {name: (*TYPES[kind.split()[0]], type(None)) for name, kind in declared}
    for number, line in enumerate(lines, 1):
        row = _parsed(line, place := f"{table}.jsonl, line {number},")
        if odd := set(row) ^ set(types):
            raise ValueError(f"{place} does not have the table's columns: see '{min(odd)}'")
        for name, value in row.items():
            if type(value) not in types[name] or (isinstance(value, float) and not math.isfinite(value)):
                raise ValueError(f"{place} has no usable '{name}'")
        if row["study"] != study and not (table == "calls" and study_rows.is_former_study(str(row["study"]))):
            raise ValueError(f"{place} belongs to another study")
        yield row | ({"tick": ledger.tick} if "tick" in row else {})


def _parsed(text: bytes, place: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise ValueError(f"{place} is not a JSON object of at most {MOST_ROW_BYTES // 10**6} MB")
    return value
