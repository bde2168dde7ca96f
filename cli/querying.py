"""`sql`."""

import json
import math
from argparse import Namespace
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from alphalaw.api.results import Results
from alphalaw.cli.terminal import print_table
from alphalaw.workspace import Workspace
from alphalaw.writing.latex import as_latex
from alphalaw.writing.tables import TableRows, as_csv, as_markdown

WRITERS: dict[str, Callable[[Sequence[str], TableRows], str]] = {
    "csv": as_csv,
    "latex": as_latex,
    "markdown": as_markdown,
}


def sql(given: Namespace, workspace: Workspace) -> None:
    names, rows = Results(workspace).rows(given.query)
    if given.format == "json":
        keys = [name if name not in names[:index] else f"{name}_{index}" for index, name in enumerate(names)]
        print(json.dumps([_plain(dict(zip(keys, row, strict=True))) for row in rows], default=str))
    elif names and given.format == "table":
        print_table(names, rows)
    elif names:
        print(WRITERS[given.format](names, rows), end="")


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity, and decimals are numbers."""
    if isinstance(value, dict):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value
