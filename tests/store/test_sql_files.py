"""The conventions that make sql/ easy to find one's way in."""

import re
from pathlib import Path

import alphalaw
from alphalaw.sql import QUERY_FOLDERS

SQL = Path(alphalaw.__file__).parent / "sql"
QUERIES = [path for path in sorted(SQL.glob("*/*.sql")) if path.parent.name != "migrations"]


def test_every_query_can_be_found_by_its_name_alone():
    names = [path.stem for path in QUERIES]
    assert len(names) == len(set(names))
    assert {path.parent.name for path in QUERIES} == set(QUERY_FOLDERS)
    assert list(SQL.glob("*.sql")) == []


def test_every_query_opens_with_its_grain():
    grain = re.compile(r"-- [^.]*\b[Oo]ne row\b")
    assert [path.name for path in QUERIES if not grain.match(path.read_text())] == []
