"""The published tables are documented, and their rows can be read as typed records."""

from dataclasses import dataclass

import duckdb
import pytest

from alphalaw.store.results.query import fetch_records
from alphalaw.store.results.table import Table
from harness import select


def test_every_table_and_column_has_a_comment(run_and_publish, workspace, real_add_comments, monkeypatch):
    monkeypatch.setattr(Table, "add_comments", real_add_comments)
    run_and_publish(2)
    uncommented = """select table_name from duckdb_columns() where not internal and comment is null
        union select table_name from duckdb_tables() where comment is null"""
    assert select(workspace, uncommented) == []


@dataclass(frozen=True)
class ModelScore:
    model: str
    score: int
    note: str = "none"


def test_a_record_takes_its_columns_by_name_and_ignores_the_others():
    records = fetch_records(
        duckdb.connect(), ModelScore, "select 7 as score, 0 as extra, $name as model", {"name": "a"}
    )
    assert records == [ModelScore("a", 7)]


def test_a_field_without_a_column_is_an_error():
    with pytest.raises(TypeError, match="score"):
        fetch_records(duckdb.connect(), ModelScore, "select 'a' as model")
