"""All of alphalaw's SQL, in one folder for each stage of the pipeline.

The ledger, which is SQLite or PostgreSQL, records every call and reply:

    migrations/  Create the ledger's tables, and upgrade an older ledger. A released migration is never edited.
    ledger/      Read and tidy the ledger. These use only SQL that both databases understand.

The results, which are DuckDB, are derived from the ledger in this order:

    loading/     Complete the tables that Python has filled from the ledger, such as `turns` and `revisions`.
    validation/  Prepare rows for the suites in expectations/, and apply what the suites decide.
    analyses/    Select the data that the estimators fit. The fits are stored in `estimates` and `contrasts`.
    tables/      Select the published tables, mostly from those two. Each file is named after its table.
    report/      Select the data of the report's charts, notices and conversations.
    commands/    Look things up for the other commands, such as `show` and `check`.

Each file opens with a comment that gives its grain, that is, what one row of its result stands for. In tables/, that
comment is also published as the table's comment. `$name` marks a parameter.
"""

from functools import cache
from importlib.resources import files

QUERY_FOLDERS = ("ledger", "loading", "validation", "analyses", "tables", "report", "commands")


@cache
def query(name: str) -> str:
    """Return the text of a query.

    Args:
        name: The file's name without its folder or `.sql`, such as "alpha". No two folders share a name.

    Raises:
        FileNotFoundError: If no folder has a query of that name.
    """
    for folder in QUERY_FOLDERS:
        file = files(__name__) / folder / f"{name}.sql"
        if file.is_file():
            return file.read_text(encoding="utf-8")
    raise FileNotFoundError(f"No folder of sql/ holds {name}.sql.")


def migrations() -> list[str]:
    """Return the migration scripts in order. The script at index n takes a ledger from format n to format n + 1."""
    scripts = sorted((files(__name__) / "migrations").iterdir(), key=lambda script: script.name)
    return [script.read_text(encoding="utf-8") for script in scripts if script.name.endswith(".sql")]
