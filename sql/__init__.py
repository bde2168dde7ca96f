"""The queries of the result tables, those of the ledger in ledger/, and its migrations."""

from functools import cache
from importlib.resources import files


@cache
def query(name: str) -> str:
    return (files(__name__) / f"{name}.sql").read_text(encoding="utf-8")


def migrations() -> list[str]:
    """The scripts that take a ledger from format n to n + 1, in order."""
    scripts = sorted((files(__name__) / "migrations").iterdir(), key=lambda script: script.name)
    return [script.read_text(encoding="utf-8") for script in scripts if script.name.endswith(".sql")]
