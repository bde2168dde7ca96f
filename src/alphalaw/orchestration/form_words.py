"""Messages name the command line's flags. For a run that was started in Prefect's UI, they name the form's fields."""

import logging
import re

from alphalaw.study.settings import Study

FIELDS = {name.replace("_", "-"): name for name in Study.model_fields} | {
    flag: f"{flag}s" for flag in ("model", "dataset", "column", "elicitation", "condition")
}
FIELDS |= {name.replace("_", "-"): name for name in ("answer_pattern", "answer_function", "pass_score", "round_order")}
PRICE = re.compile(r"--price( \S+=IN,OUT.*)?")
VALUE = r"(?: (stated|logprobs|answer|base-rates|[\d.]*\d|\w+=\w+)\b)?"


def replace_flags_with_fields(text: str) -> str:
    def field(flag: re.Match[str]) -> str:
        if flag[1] not in FIELDS:
            return flag[0]
        return FIELDS[flag[1]].replace("_", " ").title() + (f": {flag[2]}" if flag[2] else "")

    text = PRICE.sub("Input Usd Per Million and Output Usd Per Million, under Model Settings", text)
    return re.sub(rf"(?<![\w-])--([a-z][a-z-]*){VALUE}", field, text)


def reword(record: logging.LogRecord) -> bool:
    """A logging filter."""
    record.msg, record.args = replace_flags_with_fields(record.getMessage()), None
    return True
