"""Fill the table `sent`: which parameters did each provider really receive?

When a provider refuses a parameter, alphalaw sends the request again without it. That can change what is measured, so
this table compares the requests in the ledger with the study's locked settings.
"""

from collections.abc import Iterator

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.table_builder import Analysis
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.store.results.table import TableRow, define_table
from alphalaw.study.locked_settings import LockedSettings, Owner

TABLE = define_table(
    "sent",
    "One row per model, stage, elicitation and set of parameters that was really sent to the provider.",
    "study model elicitation",
    stage=("varchar", "What the requests asked for: sample, prior, verify or posterior."),
    temperature=("double", "The temperature that was sent. It is NULL if none was."),
    max_tokens=("integer", "The token limit that was sent."),
    n_choices=("integer", "The number of replies that one request asked for."),
    top_logprobs=("integer", "The number of alternative tokens that a logprobs request asked for."),
    has_seed=("boolean", "Whether a seed was sent."),
    has_schema=("boolean", "Whether a JSON schema was sent."),
    n_calls=("integer", "The number of calls that were sent with these parameters."),
    warning=(
        "varchar",
        "Says which setting was dropped or reduced, if that could affect the measurement. Otherwise NULL.",
    ),
)


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each set of parameters that was sent."""
    for row in study_data.select("sent"):
        locked = LockedSettings.from_json(row.pop("locked_settings"))
        yield {"study": study_data.study, **row, "warning": _describe_refused_settings(row, locked)}


def _describe_refused_settings(sent: TableRow, locked: LockedSettings) -> str | None:
    """Return a warning about each setting that the study asks for and these requests lack."""
    model_settings = locked.of(Owner(model=sent["model"]))
    if "function" in model_settings:
        # This model is a user's function, so there is no provider to refuse anything.
        return None
    warnings = []
    if sent["temperature"] is None:
        temperature = locked.study_setting("sample_temperature" if sent["stage"] == "sample" else "temperature")
        warnings.append(f"the provider refused temperature {temperature:g}, so its default temperature was used")

    elicitation = ELICITATIONS.get(sent["elicitation"])
    asks_for_schema = elicitation is not None and elicitation.uses_json_schema
    if asks_for_schema and model_settings.get("structured_output") and not sent["has_schema"]:
        warnings.append("the provider refused the JSON schema, so the replies were not forced to follow it")

    n_requested = model_settings.get("top_logprobs", 0)
    n_sent = sent["top_logprobs"]
    if n_sent and n_sent < n_requested:
        warnings.append(f"the provider refused {n_requested} logprobs, so only the top {n_sent} were read")
    return "; ".join(warnings) or None


ANALYSIS = Analysis(TABLE, build_rows)
