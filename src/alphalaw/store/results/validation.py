"""Validating a study that has been loaded, before it is analysed.

Great Expectations runs the suites in expectations/. The suite `revisions` decides which revisions are clean, and
`fallback_rate` decides which cells are excluded. The analyses use only clean revisions of cells that are not excluded.
In a scan or a replay, `labels` decides which exchanges are clean.
"""

import json
import logging
import threading
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any, NamedTuple

from duckdb import DuckDBPyConnection

from alphalaw.errors import InputError
from alphalaw.offline import switch_off_telemetry
from alphalaw.sql import query
from alphalaw.store.results.conditions import store_conditions
from alphalaw.store.results.record_tables import EXCLUSIONS, VALIDATIONS
from alphalaw.store.results.table import TableRow
from alphalaw.tabular.files import read_text
from alphalaw.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

SUITE_NAMES = ("revisions", "fallback_rate", "labels")
TABLE_AND_CHECKS = {"revisions": ("revisions", "revision_checks"), "labels": ("exchanges", "label_checks")}
"""For each suite that decides which rows are clean, its table and the query that selects what it checks."""
_context_lock = threading.Lock()
"""Great Expectations has one current context for the whole process, so only one thread may validate at a time."""


class Rule(NamedTuple):
    """One expectation of a suite."""

    kind: str
    """The expectation's type, such as "expect_column_values_to_be_between"."""
    arguments: dict[str, Any]
    """Its column and limits."""


@dataclass(frozen=True)
class _SuiteResult:
    broken_rules: dict[int, Rule]
    """For the id of each row that failed, the last rule that it broke."""
    validation_rows: list[TableRow]
    """A row of the table `validations` for each rule, without the study."""


def load_suites(workspace: Workspace) -> dict[str, list[Rule]]:
    """Return the rules of each suite, by name. A file in the workspace's expectations/ replaces the built-in suite.

    Raises:
        InputError: If such a file is not a suite.
    """
    suites = {}
    for name in SUITE_NAMES:
        users_file = workspace.expectations / f"{name}.json"
        built_in_file = files("alphalaw.expectations") / users_file.name
        text = read_text(users_file) if users_file.exists() else built_in_file.read_text(encoding="utf-8")
        try:
            suites[name] = [Rule(entry["type"], dict(entry["kwargs"])) for entry in json.loads(text)["expectations"]]
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{users_file} is not an expectation suite ({error!r}). It must be JSON with a list of "
                "'expectations', each with a 'type' and 'kwargs'. Correct it, or delete it to use the built-in suite."
            ) from None
    return suites


def validate_study(connection: DuckDBPyConnection, workspace: Workspace, study: str) -> None:
    """Prepare a loaded study for analysis.

    This sets `is_clean` in `revisions` and `exchanges`, and `problems.content_hash`. It fills `conditions`,
    `exclusions` and `validations`.

    Raises:
        InputError: If one of the user's own suites cannot be used.
    """
    suites = load_suites(workspace)
    store_conditions(connection, study)
    connection.execute(query("hash_problems"), {"study": study})
    for table in (VALIDATIONS, EXCLUSIONS):
        connection.execute(f"delete from {table.name} where study = ?", [study])
    validation_rows = _mark_clean_rows(connection, study, "revisions", suites["revisions"])
    validation_rows += _mark_clean_rows(connection, study, "labels", suites["labels"])
    validation_rows += _exclude_cells(connection, study, suites["fallback_rate"])
    VALIDATIONS.insert(connection, [{"study": study, **row} for row in validation_rows])


@cache
def import_great_expectations() -> Any:
    """Import and return Great Expectations. That takes seconds, so a run calls this early, in the background."""
    switch_off_telemetry()
    import great_expectations

    logging.getLogger("great_expectations").setLevel(logging.CRITICAL)
    return great_expectations


def _mark_clean_rows(connection: DuckDBPyConnection, study: str, suite: str, rules: list[Rule]) -> list[TableRow]:
    """Set `is_clean` in the table that a suite judges, and return the suite's rows of `validations`."""
    import pyarrow as pa

    table, checks = TABLE_AND_CHECKS[suite]
    result = _run_suite(suite, rules, connection.execute(query(checks), {"study": study}).df())
    connection.register("unclean", pa.table({"id": pa.array(list(result.broken_rules), pa.int64())}))
    connection.execute(f"update {table} set is_clean = rowid not in (from unclean) where study = ?", [study])
    connection.unregister("unclean")
    return result.validation_rows


def _exclude_cells(connection: DuckDBPyConnection, study: str, rules: list[Rule]) -> list[TableRow]:
    """Fill `exclusions`, and return the suite's rows of `validations`."""
    # Each row is a group of cells that are excluded together. A model's baseline cells form one group across all
    # datasets, and every other cell is a group by itself.
    groups = connection.execute(query("fallback_rates"), {"study": study}).df()
    result = _run_suite("fallback_rate", rules, groups)
    failed_groups = groups[groups["row_id"].isin(result.broken_rules)]
    reasons = [
        _describe_exclusion(group, result.broken_rules[group["row_id"]]) for group in failed_groups.to_dict("records")
    ]
    if reasons:
        connection.register("failed_groups", failed_groups.assign(reason=reasons))
        connection.execute(query("exclude_cells"), {"name": study})
        connection.unregister("failed_groups")
    return result.validation_rows


def _describe_exclusion(group: TableRow, rule: Rule) -> str:
    whose = "the model's baseline" if group["is_baseline"] else "this cell's"
    limit = rule.arguments.get("max_value")
    if limit is not None and rule.arguments.get("column") == "fallback_rate":
        why = f"above the limit of {limit:.0%}"
    else:
        why = "and it fails the fallback_rate suite"
    return f"excluded: {group['fallback_rate']:.1%} of {whose} revisions are fallbacks, {why}"


def _build_suite(name: str, rules: list[Rule]) -> Any:
    # One rule at a time, because loading a whole suite drops a misspelt rule with only a log line.
    gx = import_great_expectations()
    expectations = []
    for rule in rules:
        try:
            expectation_class = gx.expectations.registry.get_expectation_impl(rule.kind)
            expectations.append(expectation_class(**rule.arguments))
        except (gx.exceptions.GreatExpectationsError, ValueError) as error:
            cause = " ".join(str(error).split())
            raise InputError(
                f"The suite {name}.json cannot use '{rule.kind}' ({cause}). Correct or remove that rule."
            ) from None
    return gx.ExpectationSuite(name=name, expectations=expectations)


def _run_suite(name: str, rules: list[Rule], frame: "pd.DataFrame") -> _SuiteResult:
    """Apply a suite to the rows of a frame, whose column `row_id` identifies them."""
    if frame.empty:
        return _SuiteResult({}, [])
    gx = import_great_expectations()
    with _context_lock:
        context = gx.get_context(mode="ephemeral")
        context.variables.progress_bars = {"globally": False}
        asset = context.data_sources.add_pandas("results").add_dataframe_asset(name)
        batch = asset.add_batch_definition_whole_dataframe(name).get_batch({"dataframe": frame})
        # Only the complete format lists every row that fails.
        result_format = {"result_format": "COMPLETE", "return_unexpected_index_query": False}
        outcomes = batch.validate(_build_suite(name, rules), result_format=result_format).results

    broken_rules: dict[int, Rule] = {}
    validation_rows = []
    for outcome in outcomes:
        config = outcome.expectation_config
        rule = Rule(config.type, {key: value for key, value in config.kwargs.items() if key != "batch_id"})
        if "unexpected_index_list" not in outcome.result:
            columns = ", ".join(frame.columns)
            raise InputError(
                f"The rule '{rule.kind}' in the suite {name}.json must judge single rows. Use an expect_column_values "
                f"rule on one of these columns: {columns}."
            )
        # A rule with `mostly` can succeed although some rows break it. Those rows then pass.
        failed_positions = [] if outcome.success else outcome.result["unexpected_index_list"]
        failed_ids = frame["row_id"].to_numpy()[failed_positions].tolist()
        broken_rules.update(dict.fromkeys(failed_ids, rule))
        validation_rows.append(
            {
                "suite": name,
                "expectation": rule.kind,
                "arguments": json.dumps(rule.arguments, default=str),
                "is_success": bool(outcome.success),
                "n_checked": len(frame),
                "n_unexpected": outcome.result["unexpected_count"],
            }
        )
    return _SuiteResult(broken_rules, validation_rows)
