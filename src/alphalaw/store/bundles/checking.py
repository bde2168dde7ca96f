"""Trying out an unpacked bundle before it is merged.

One row that cannot be read would stop the results of the whole workspace from being made. So every row is first read
as it will be later, into a throwaway database.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from alphalaw.errors import StorageError
from alphalaw.sql import query
from alphalaw.store.bundles.bundle_file import UnpackedBundle, malformed_bundle_error
from alphalaw.store.bundles.scrubbing import Scrubber
from alphalaw.store.bundles.study_file import build_study_file
from alphalaw.store.ledger import study_rows
from alphalaw.store.results.edition_folder import DUCKDB_CONFIG
from alphalaw.store.results.freshness import summarize_ledger


def check_bundle(bundle: UnpackedBundle, path: Path, name: str) -> str | None:
    """Read all of a bundle's rows, and return the text of its study file, or None for an imported log.

    The study file is made anew from the study's stored settings. The bundle's own copy is never used.

    Args:
        bundle: The unpacked bundle.
        path: Its zip file, for messages.
        name: The name that the study is to have in this workspace.

    Raises:
        InputError: If any row cannot be read.
        StorageError: If the throwaway database cannot be written.
    """
    with TemporaryDirectory() as folder:
        try:
            _load_into_duckdb(bundle, Path(folder, "trial.duckdb"))
            for cell in study_rows.read_rows(bundle.ledger, "cells", bundle.study):
                if not all(isinstance(problem_id, str) for problem_id in json.loads(cell["problem_ids"])):
                    raise TypeError("a problem's id is not text")
            # The scrubber is not used. Building it reads all that a later `alphalaw bundle` will, and so raises now
            # if any of that is damaged.
            Scrubber(bundle.ledger, bundle.study)
            definition = json.loads(study_rows.find_study(bundle.ledger, bundle.study).definition)
            return build_study_file(definition | {"name": name}) if definition else None
        except (OSError, duckdb.IOException, StorageError) as error:
            raise StorageError(
                f"alphalaw cannot unpack {path} in {Path(folder).parent} ({error}). Check that folder's free space, "
                "or set TMPDIR to another."
            ) from None
        except Exception as error:
            # The rows may hold any JSON, so reading them can fail in any way.
            raise malformed_bundle_error(path, f"a record cannot be read ({error!r})") from None


def _load_into_duckdb(bundle: UnpackedBundle, file: Path) -> None:
    # Loading imports the reply readers, which are slow to import and which the other commands on bundles do not need.
    from alphalaw.store.results.load import load_studies
    from alphalaw.store.results.record_tables import RECORD_TABLES

    with duckdb.connect(file, config=DUCKDB_CONFIG) as connection:
        for table in RECORD_TABLES:
            table.create(connection)
        # Besides the bundle's study, this lists the studies that paid for replies which it reused.
        study_and_payers = list(summarize_ledger(bundle.ledger, bundle.ledger.tick))
        load_studies(connection, bundle.ledger, study_and_payers)
        problem_with_bad_index = connection.execute(query("stray_candidates")).fetchone()
        if problem_with_bad_index:
            raise ValueError(f"problem '{problem_with_bad_index[0]}' names a candidate that it does not have")
