"""Great Expectations decides which revisions are clean and which cells are excluded."""

import json
import logging
import threading
from functools import cache
from importlib.resources import files
from typing import Any

from duckdb import DuckDBPyConnection

from alphalaw.errors import InputError
from alphalaw.offline import switch_off_telemetry
from alphalaw.sql import query
from alphalaw.store.results.conditions import store_conditions
from alphalaw.store.results.record_tables import EXCLUSIONS, VALIDATIONS
from alphalaw.store.results.table import TableRow
from alphalaw.tabular.files import read_text
from alphalaw.workspace import Workspace

SUITES = ("revisions", "fallback_rate")
_one_at_a_time = threading.Lock()


def load_suites(workspace: Workspace) -> dict[str, Any]:
    """Each suite's JSON: the workspace's own where it has one, else the built-in."""
    found = {}
    for name in SUITES:
        own = workspace.expectations / f"{name}.json"
        text = read_text(own) if own.exists() else (files("alphalaw.expectations") / own.name).read_text()
        try:
            found[name] = [(entry["type"], dict(entry["kwargs"])) for entry in json.loads(text)["expectations"]]
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{own}: not an expectation suite ({error!r})") from None
    return found


def validate_study(connection: DuckDBPyConnection, workspace: Workspace, study: str) -> None:
    """Set `revisions.is_clean` and `problems.content_hash`, and fill `conditions`, `exclusions` and `validations`."""
    import pyarrow as pa

    definitions = load_suites(workspace)
    store_conditions(connection, study)
    connection.execute(query("hash_problems"), {"study": study})
    for table in (VALIDATIONS, EXCLUSIONS):
        connection.execute(f"delete from {table.name} where study = ?", [study])
    revisions = connection.execute(query("revision_checks"), {"study": study}).df()
    unclean, outcomes = _run("revisions", definitions["revisions"], revisions)
    connection.register("unclean", pa.table({"id": pa.array(list(unclean), pa.int64())}))
    connection.execute("update revisions set is_clean = rowid not in (from unclean) where study = ?", [study])
    connection.unregister("unclean")

    rates = connection.execute(query("fallback_rates"), {"study": study}).df()
    failed, more = _run("fallback_rate", definitions["fallback_rate"], rates)
    VALIDATIONS.insert(connection, ({"study": study} | outcome for outcome in outcomes + more))
    groups = rates[rates["row_id"].isin(failed)]
    reasons = [_exclusion(group, failed[group["row_id"]]) for group in groups.to_dict("records")]
    if reasons:
        connection.register("failed_groups", groups.assign(reason=reasons))
        connection.execute(query("exclude_cells"), {"name": study})
        connection.unregister("failed_groups")


def _exclusion(group: TableRow, arguments: TableRow) -> str:
    whose = "the model's baseline" if group["is_baseline"] else "this cell's"
    is_rate = arguments.get("max_value") is not None and arguments.get("column") == "fallback_rate"
    why = f"above the limit of {arguments['max_value']:.0%}" if is_rate else "and it fails the fallback_rate suite"
    return f"excluded: {group['fallback_rate']:.1%} of {whose} revisions are fallbacks, {why}"


@cache
def import_great_expectations() -> Any:
    """Great Expectations takes seconds to import, so it can be fetched ahead of need."""
    switch_off_telemetry()
    import great_expectations

    logging.getLogger("great_expectations").setLevel(logging.CRITICAL)
    return great_expectations


def _suite(name: str, definition: list[tuple[str, TableRow]]) -> Any:
    """Built one expectation at a time: loading a whole suite drops a misspelt one with only a log line."""
    gx = import_great_expectations()
    expectations = []
    for kind, arguments in definition:
        try:
            expectations.append(gx.expectations.registry.get_expectation_impl(kind)(**arguments))
        except (gx.exceptions.GreatExpectationsError, ValueError) as error:
            raise InputError(f"suite {name}.json: cannot use '{kind}': {' '.join(str(error).split())}") from None
    return gx.ExpectationSuite(name=name, expectations=expectations)


def _run(name: str, definition: list[tuple[str, TableRow]], frame: Any) -> tuple[dict[int, TableRow], list[TableRow]]:
    """The failing rows, each with the arguments of an expectation that it fails, and every expectation's outcome."""
    if frame.empty:
        return {}, []
    gx = import_great_expectations()
    with _one_at_a_time:
        context = gx.get_context(mode="ephemeral")
        context.variables.progress_bars = {"globally": False}
        asset = context.data_sources.add_pandas("results").add_dataframe_asset(name)
        batch = asset.add_batch_definition_whole_dataframe(name).get_batch({"dataframe": frame})
        shape = {"result_format": "COMPLETE", "return_unexpected_index_query": False}
        results = batch.validate(_suite(name, definition), result_format=shape).results
    failed: dict[int, TableRow] = {}
    outcomes = []
    for result in results:
        kind = result.expectation_config.type
        arguments = {key: value for key, value in result.expectation_config.kwargs.items() if key != "batch_id"}
        if "unexpected_index_list" not in result.result:
            raise InputError(
                f"suite {name}.json: '{kind}' must judge single rows, by these columns: {', '.join(frame.columns)}"
            )
        rows = [] if result.success else result.result["unexpected_index_list"]
        failed |= dict.fromkeys(frame["row_id"].to_numpy()[rows].tolist(), arguments)
        outcomes.append(
            {
                "suite": name,
                "expectation": kind,
                "arguments": json.dumps(arguments, default=str),
                "is_success": bool(result.success),
                "n_checked": len(frame),
                "n_unexpected": result.result["unexpected_count"],
            }
        )
    return failed, outcomes
