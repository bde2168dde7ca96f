"""Rewrites what follows the marker in studies.md and tables.md, from the code's own descriptions."""

import json
from pathlib import Path

from alphalaw.analysis.comparing.check import Limits
from alphalaw.analysis.refresh import ALL_TABLES
from alphalaw.stats.reasons import NOTES
from alphalaw.store.results.table import SHARED_COLUMNS
from alphalaw.study.conditions import Condition
from alphalaw.study.model_settings import ModelSettings
from alphalaw.study.prompts import Prompts
from alphalaw.study.settings import Experiment, Study
from alphalaw.study.sources import SourceSettings
from alphalaw.study.transcripts import Replay, Scan
from alphalaw.study.verifiers import FunctionVerifier, ModelVerifier

MARKER = "<!-- Written by write_reference.py from here on. -->\n"
DOCS = Path(__file__).parent


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines) + "\n"


def default(field):
    is_plain = isinstance(field.default, str | int | float | list) and field.default not in ("", [])
    return f"`{json.dumps(field.default)}`" if is_plain else ""


def studies():
    models = {
        "Keys": Study,
        "model_settings": ModelSettings,
        "experiments": Experiment,
        "scan": Scan,
        "replay": Replay,
        "prompts": Prompts,
        "conditions": Condition,
        "sources": SourceSettings,
        "A function as verifier": FunctionVerifier,
        "A model as verifier": ModelVerifier,
        "The monitor's limits": Limits,
    }
    for title, model in models.items():
        rows = [
            [f"`{name}`", default(field), " ".join(field.description.split())]
            for name, field in model.model_fields.items()
        ]
        yield f"## {title}\n\n" + table(["Key", "Default", "Meaning"], rows)


def tables():
    def described(columns):
        return table(["Column", "Type", "Meaning"], [[f"`{name}`", *column] for name, column in columns.items()])

    yield "## Reasons\n\n" + table(["`reason`", "`note`"], [[f"`{code}`", note] for code, note in NOTES.items()])
    yield "## Shared columns\n\nThese mean the same wherever they stand.\n\n" + described(SHARED_COLUMNS)
    for each in ALL_TABLES:
        own = {name: column for name, column in each.columns.items() if column != SHARED_COLUMNS.get(name)}
        shared = ", ".join(f"`{name}`" for name in each.columns if name not in own)
        yield f"## {each.name}\n\n{each.comment}\n\nShared: {shared}.\n" + (f"\n{described(own)}" if own else "")


def pages():
    """Each page as it should be."""
    for path, parts in ((DOCS / "studies.md", studies()), (DOCS / "tables.md", tables())):
        yield path, "\n".join([path.read_text().partition(MARKER)[0] + MARKER, *parts])


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text)
