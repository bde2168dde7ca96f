"""Importing a log, and reading its tables without any analysis."""

import json

import duckdb

from alphalaw.api.importing import store_log
from alphalaw.logs import read
from alphalaw.logs.formats.files import read_files, read_frame
from alphalaw.logs.options import ReadOptions
from alphalaw.store.ledger.database import Database
from alphalaw.store.results.load import load_studies
from alphalaw.store.results.record_tables import RECORD_TABLES


class Logged:
    def __init__(self, workspace, log=None, name="log", query=None, options=None, **columns):
        self.imported = store_log(log, workspace, name, columns, query, **options or {})
        self.notes = " ".join(self.imported.notes)
        self.connection = duckdb.connect()
        for table in RECORD_TABLES:
            table.create(self.connection)
        with Database.open(workspace) as ledger:
            load_studies(self.connection, ledger, [self.imported.study])

    def rows(self, query):
        return self.connection.execute(query).fetchall()

    def column(self, name, table="turns"):
        return [row[0] for row in self.rows(f"select {name} from {table} order by problem_id, trial, agent, step")]

    @property
    def right_by_step(self):
        """For each step, the turns that are right and those that are scored."""
        return self.rows(
            "select count(*) filter (is_correct), count(is_correct) from turns group by step order by step"
        )

    @property
    def warnings(self):
        return dict(self.rows("select kind, n from log_warnings"))

    @property
    def tables(self):
        """Without what depends on the file's name or holds the log's own words."""
        words = {"turns": ", messages", "signals": "", "revisions": ""}
        return {
            name: self.rows(f"select * exclude (study, dataset{more}) from {name} order by all")
            for name, more in words.items()
        }


def read_log(log, columns=None, **options):
    """Read a file or a list of rows, with no ledger."""
    options = ReadOptions.from_arguments(columns, **options)
    sources = [read_frame("log", log, options)] if isinstance(log, list) else read_files([log], options)
    return read.read_log(sources, options)


def chat(*texts):
    """The user and the assistant take turns."""
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
