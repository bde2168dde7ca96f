"""`sent`: the parameters that went out, which a provider can make differ from those that the study asks for."""

import json
from collections.abc import Iterator

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.table_builder import Analysis
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.store.results.table import TableRow, define_table

TABLE = define_table(
    "sent",
    "One row per model, stage, elicitation and set of parameters that was really sent.",
    "study model elicitation",
    stage=("varchar", "sample, prior, verify or posterior."),
    temperature=("double", "NULL where it was left out."),
    max_tokens=("integer", "The token cap."),
    n_choices=("integer", "The replies asked for in one request."),
    top_logprobs=("integer", "The alternatives asked for, under logprobs."),
    has_seed=("boolean", "Whether a seed was sent."),
    has_schema=("boolean", "Whether a JSON schema was sent."),
    n_calls=("integer", "The calls that were sent so."),
    warning=("varchar", "Set where a setting that shapes the measurement was dropped or cut."),
)


def rows(data: StudyData) -> Iterator[TableRow]:
    for row in data.select("sent"):
        bound = json.loads(row.pop("settings"))
        yield {"study": data.study, **row, "warning": _warning(row, bound)}


def _warning(row: TableRow, bound: TableRow) -> str | None:
    if f"function of {row['model']}" in bound:
        return None
    changes = []
    if row["temperature"] is None:
        wanted = bound["sample_temperature" if row["stage"] == "sample" else "temperature"]
        changes.append(f"temperature {wanted:g} was refused, so the provider's own default applied")
    elicitation = ELICITATIONS.get(row["elicitation"])
    asks_for_schema = elicitation is not None and elicitation.uses_json_schema
    if asks_for_schema and bound.get(f"structured_output of {row['model']}") and not row["has_schema"]:
        changes.append("the JSON schema was refused, so replies were not held to it")
    wanted = bound.get(f"top_logprobs of {row['model']}", 0)
    if row["top_logprobs"] and row["top_logprobs"] < wanted:
        changes.append(f"{wanted} logprobs were refused, so only the top {row['top_logprobs']} were read")
    return "; ".join(changes) or None


ANALYSIS = Analysis(TABLE, rows)
