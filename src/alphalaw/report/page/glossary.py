"""Read the definitions that the page shows when a reader points at a term. terms.js finds the terms in the text.

glossary.md in this folder is a link to docs/glossary.md, so each definition is written once. A built package holds a
copy of the file.
"""

import re
from functools import cache
from importlib.resources import files

FIRST_UNUSED_HEADING = "## Running and storing"
"""The glossary's words from this heading on, such as "claim" and "flow", mean something else in a report."""
TABLE_ROW = re.compile(r"^\| (?P<names>.+?) \| (?P<meaning>.+) \|$", re.MULTILINE)
BOLD_TEXT = re.compile(r"\*\*(.+?)\*\*")
EVERYDAY_WORDS = frozenset(
    {"study", "problem", "key", "option", "layout", "sample", "draw", "step", "round", "turn", "signal", "measure"}
    | {"challenge", "cut", "fault", "reading", "reason", "variant", "arm"}
)
"""Terms that need no explanation, or that the report also uses in their everyday sense."""


@cache
def load_definitions() -> dict[str, str]:
    """Return the definition of each term as plain text, by the term in lower case."""
    glossary = (files("alphalaw.report.page") / "glossary.md").read_text(encoding="utf-8")
    used_part, _, _ = glossary.partition(FIRST_UNUSED_HEADING)
    definitions = {}
    for row in TABLE_ROW.finditer(used_part):
        plain_meaning = re.sub(r"[*`]", "", row["meaning"])
        # A definition may introduce a further term, which is also in bold.
        for name in BOLD_TEXT.findall(row[0]):
            if name.lower() not in EVERYDAY_WORDS:
                definitions[name.lower()] = plain_meaning
    return definitions
