"""`sent`: the parameters that went out, which a provider can make differ from those that the study asks for."""

from collections.abc import Iterator

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.table_builder import Analysis
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.store.results.table import TableRow, define_table
from alphalaw.study.locked_settings import LockedSettings, Owner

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
        locked = LockedSettings.from_json(row.pop("locked_settings"))
        yield {"study": data.study, **row, "warning": _warning(row, locked)}


def _warning(row: TableRow, locked: LockedSettings) -> str | None:
    model_settings = locked.of(Owner(model=row["model"]))
    if "function" in model_settings:
        return None
    changes = []
    if row["temperature"] is None:
        wanted = locked.study_setting("sample_temperature" if row["stage"] == "sample" else "temperature")
        changes.append(f"temperature {wanted:g} was refused, so the provider's own default applied")
    elicitation = ELICITATIONS.get(row["elicitation"])
    asks_for_schema = elicitation is not None and elicitation.uses_json_schema
    if asks_for_schema and model_settings.get("structured_output") and not row["has_schema"]:
        changes.append("the JSON schema was refused, so replies were not held to it")
    wanted = model_settings.get("top_logprobs", 0)
    if row["top_logprobs"] and row["top_logprobs"] < wanted:
        changes.append(f"{wanted} logprobs were refused, so only the top {row['top_logprobs']} were read")
    return "; ".join(changes) or None


ANALYSIS = Analysis(TABLE, rows)
