"""Rewording messages for a run that was started in Prefect's UI.

Our messages give advice in command-line flags, such as "Run with --limit 48 first". The UI has a form instead, so
`deployed.py` uses this module to turn that into "Run with Limit: 48 first".
"""

import logging
import re

from alphalaw.study.settings import Study

LOG_FIELDS = ("answer_pattern", "answer_function", "pass_score", "round_order")
"""The fields of the monitor-log flow that are also flags of `alphalaw import`."""
SINGULAR_FLAGS = ("model", "dataset", "column", "elicitation", "condition")
"""These flags are repeated to make a list, whose field is named in the plural."""
FIELDS_BY_FLAG = {
    **{field.replace("_", "-"): field for field in (*Study.model_fields, *LOG_FIELDS)},
    **{flag: f"{flag}s" for flag in SINGULAR_FLAGS},
}

PRICE_FLAG = re.compile(r"--price( \S+=IN,OUT.*)?")
PRICE_FIELDS = "Input Usd Per Million and Output Usd Per Million, under Model Settings"
FLAG = re.compile(
    r"""
    (?<![\w-]) -- (?P<flag> [a-z][a-z-]* )
    (?: [ ] (?P<value>
        stated | logprobs | answer | base-rates  # --elicitation logprobs
        | [\d.]*\d                               # --limit 48
        | \w+=\w+                                # --column time=started
    ) \b )?
    """,
    re.VERBOSE,
)


def replace_flags_with_fields(message: str) -> str:
    """Return the message with each flag replaced by the label of its field. A flag that has no field stays."""
    message = PRICE_FLAG.sub(PRICE_FIELDS, message)
    return FLAG.sub(_describe_field, message)


def replace_flags_in_log_record(record: logging.LogRecord) -> bool:
    """Reword a log record in place. This is a logging filter that lets every record pass."""
    record.msg = replace_flags_with_fields(record.getMessage())
    record.args = None
    return True


def _describe_field(match: re.Match[str]) -> str:
    field = FIELDS_BY_FLAG.get(match["flag"])
    if field is None:
        return match[0]
    label = field.replace("_", " ").title()
    return f"{label}: {match['value']}" if match["value"] else label
