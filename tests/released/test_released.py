"""Workspaces and bundles that a released alphalaw wrote still open, give the same values, and can be continued.

Commit 9c4f7d2 wrote format_1.tar.xz, bc2879d wrote format_2, and 36a74f7 wrote format_3. Each archive holds a workspace
beside its study and problem files. The tables in it were made by that commit, and are the values that we pin.
"""

import sqlite3
import zipfile
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import pytest

import alphalaw
from alphalaw.datasets.dataset import load_dataset
from alphalaw.errors import InputError
from alphalaw.models.gateway import Gateway
from alphalaw.store.ledger.studies import Cell
from alphalaw.study.settings import Study
from alphalaw.workspace import Workspace
from harness import in_ledger, measure, one, select
from stored_workspaces import extract_released

STUDIES = {
    "format_1": ("plain", "wide"),
    "format_2": ("profiled", "paper", "own"),
    "format_3": ("profiled", "answers", "debated"),
}
"""The study files in each archive."""
RECORD_TABLE_NAMES = ("studies", "datasets", "problems", "calls", "samples", "skips", "revisions")
CORRECTED_STUDIES = ("worded", "gateway")
"""A migration corrects these. One was given evidence although it states no reliability, and one stored a header."""
LABEL_COLUMNS = {"alpha": "estimator", "tau": "estimator", "profile": "term"}
"""The tables of estimates that are pinned, and the column that tells one cell's rows apart in each."""
ESTIMATE_COLUMNS = {"alpha": ["alpha"], "tau": ["alpha_prior", "alpha_evidence", "tau"], "profile": ["estimate"]}
TOLERANCE = 0.005
WIDENED_INTERVALS = {
    ("format_1", "tau", "study-c0fbe9", "baseline", "censored"): [0.873, 1.168],
    ("format_2", "alpha", "profiled", "varied_hidden", "censored"): [0.916, 0.999],
    ("format_2", "tau", "profiled", "varied_hidden", "censored"): [0.936, 1.311],
    ("format_2", "profile", "profiled", "varied_hidden", "prior"): [0.745, 0.955],
    ("format_2", "profile", "profiled", "varied_hidden", "commitment"): [-0.154, 0.206],
    ("format_3", "tau", "profiled", "varied", "censored"): [0.829, 1.073],
}
"""Today's intervals, where the released ones did not allow for noise in a hidden prior, or for few problems."""


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    """Return a function that unpacks an archive into the working folder. Any call to a model fails the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Gateway, "_send", lambda *_: pytest.fail("a stored request was sent again"))
    return lambda name: extract_released(name, tmp_path)


@pytest.fixture
def released(unpack):
    return unpack("format_1")


def run_again(workspace, name):
    return measure(workspace, **Study.load(f"{name}.yaml").model_dump(exclude_unset=True))


def columns_by_table(workspace):
    listing = "select table_name, list(column_name order by column_index) as names from duckdb_columns() group by all"
    return {row["table_name"]: row["names"] for row in select(workspace, listing)}


def read_records(workspace, columns):
    """Return the rows of the record tables, in these columns. `settings` is left out, since a migration adds to it."""
    rows_by_table = {}
    for table in RECORD_TABLE_NAMES:
        names = ", ".join(f'"{name}"' for name in columns[table] if name != "settings")
        query = f"select {names} from {table} where study not in ? order by all"
        rows_by_table[table] = select(workspace, query, list(CORRECTED_STUDIES))
    return rows_by_table


def read_estimates(workspace, table):
    """Return the rows of a table of estimates that are pinned, by their cell and label."""
    # Intervals now use Student's t, which departs too far from the normal on fewer than 20 problems.
    query = f"from {table} where {ESTIMATE_COLUMNS[table][-1]} is not null and study <> 'worded' and n >= 20"
    rows = {}
    for row in select(workspace, query):
        # The one verifier of the log 'loop' cannot tell evidence from deference.
        if row["study"] == "loop" and row.get("term") in ("evidence", "deference"):
            continue
        rows[tuple(row.get(name) for name in (*Cell._fields, LABEL_COLUMNS[table]))] = row
    return rows


@dataclass(frozen=True)
class Reopened:
    """A released workspace after today's code has made its tables again, and what it held before that."""

    workspace: Workspace
    old_columns: dict
    old_records: dict
    old_estimates: dict
    old_page: str


@pytest.fixture(scope="module")
def reopen(tmp_path_factory):
    """Return a function that gives the `Reopened` of an archive. Each is made only once, since that takes seconds."""

    @cache
    def reopen_archive(archive):
        workspace = extract_released(archive, tmp_path_factory.mktemp(archive))
        columns = columns_by_table(workspace)
        reopened = Reopened(
            workspace,
            old_columns=columns,
            old_records=read_records(workspace, columns),
            old_estimates={table: read_estimates(workspace, table) for table in LABEL_COLUMNS if table in columns},
            old_page=workspace.report.read_text() if workspace.report.exists() else "",
        )
        alphalaw.Results(workspace.root).report()
        return reopened

    return reopen_archive


@pytest.mark.xdist_group("reopened")
@pytest.mark.parametrize("archive", STUDIES)
def test_a_workspace_opens_with_its_records_and_its_users_own_table(reopen, archive):
    reopened = reopen(archive)
    assert read_records(reopened.workspace, reopened.old_columns) == reopened.old_records
    assert one(reopened.workspace, "from mine").answer == 42


@pytest.mark.xdist_group("reopened")
@pytest.mark.parametrize("archive", STUDIES)
def test_a_workspace_gives_the_released_estimates_and_intervals(reopen, archive):
    reopened = reopen(archive)
    for table, old_rows in reopened.old_estimates.items():
        assert old_rows
        new_rows = read_estimates(reopened.workspace, table)
        for key, old in old_rows.items():
            new = new_rows[key]
            for column in ESTIMATE_COLUMNS[table]:
                assert new[column] == pytest.approx(old[column], abs=TOLERANCE), (key, column)

            old_interval = [old["ci_low"], old["ci_high"]]
            # The log 'loop' states no reliability, and its released intervals left out the error of the estimated one.
            if None in old_interval or old["study"] == "loop":
                continue
            # Student's t widens an interval by 7% at 20 problems, so 3.5% at each end. That of a ratio grows faster.
            widening = (0.07 if table == "tau" else 0.035) * (old["ci_high"] - old["ci_low"])
            label = old[LABEL_COLUMNS[table]]
            expected = WIDENED_INTERVALS.get((archive, table, old["study"], old["condition"], label), old_interval)
            assert [new["ci_low"], new["ci_high"]] == pytest.approx(expected, abs=TOLERANCE + widening), key


@pytest.mark.parametrize("archive", STUDIES)
def test_its_studies_continue_and_every_call_keeps_its_key(unpack, archive):
    workspace = unpack(archive)
    count_trials = f"select count(*) from trials where study not in {CORRECTED_STUDIES}"
    n_trials = in_ledger(workspace, count_trials)
    n_studies = in_ledger(workspace, "select count(*) from studies")
    for study in STUDIES[archive]:
        assert run_again(workspace, study).left == 0

    # With the finished trials forgotten, each request is built again, and must find its stored reply.
    with closing(sqlite3.connect(workspace.ledger)) as ledger:
        ledger.executescript("delete from trials; delete from samplings")
    for study in STUDIES[archive]:
        assert run_again(workspace, study).left == 0

    assert in_ledger(workspace, count_trials) == n_trials
    assert in_ledger(workspace, "select count(*) from studies") == n_studies


def test_a_released_bundle_gives_the_released_revisions(unpack, tmp_path):
    workspace = unpack("format_2")
    released_columns = ", ".join(columns_by_table(workspace)["revisions"])
    query = f"select {released_columns} from revisions where study = 'own' order by all"
    released_revisions = select(workspace, query)
    assert released_revisions

    restored = alphalaw.restore("own.zip", tmp_path / "theirs")

    assert select(Workspace(restored.results.workspace), query) == released_revisions


def test_a_study_whose_paraphrases_lacked_its_system_prompt_is_refused_new_calls(released):
    with pytest.raises(InputError, match=r"was measured with paraphrase_1\.system = '', not 'Be brief\.'"):
        run_again(released, "worded")


@pytest.mark.xdist_group("reopened")
@pytest.mark.usefixtures("unpack")
def test_a_stored_header_leaves_the_ledger_the_tables_the_page_and_bundles(reopen, tmp_path, monkeypatch):
    reopened = reopen("format_2")
    workspace = reopened.workspace
    monkeypatch.chdir(workspace.root.parent)
    assert "hunter2" in reopened.old_page
    pages = [workspace.report, alphalaw.Results(workspace.root, "gateway").report()]
    bundle = alphalaw.bundle("gateway", "new.zip", workspace.root).path
    restored = alphalaw.restore("gateway.zip", tmp_path / "theirs")
    with zipfile.ZipFile(bundle) as archive:
        texts = [archive.read(name).decode() for name in archive.namelist()]
    texts += [path.read_text() for path in (*pages, restored.study_file, restored.results.report())]
    texts += [str(select(workspace, f"from {table}")) for table in ("calls", "studies", "sent")]
    assert [text for text in texts if "hunter2" in text] == []
    assert b"hunter2" not in workspace.ledger.read_bytes()
    monkeypatch.setenv("HELICONE_AUTH", "Bearer another")
    assert measure(workspace, **Study.load(str(restored.study_file)).model_dump(exclude_unset=True)).left == 0


def test_a_released_study_locks_the_function_that_gave_its_verdicts(unpack):
    workspace = unpack("format_2")
    Path("checks.py").write_text(Path("checks.py").read_text().replace("==", "!="))
    with pytest.raises(InputError, match="The function of condition 'tests' has changed"):
        run_again(workspace, "own")


def test_a_study_whose_file_now_reads_differently_is_analysed_but_not_continued(released, monkeypatch):
    def with_a_passage(*arguments):
        read = load_dataset(*arguments)
        return replace(
            read, problems=[replace(problem, question=f"Passage. {problem.question}") for problem in read.problems]
        )

    monkeypatch.setattr("alphalaw.runner.resolved_study.load_dataset", with_a_passage)
    with pytest.raises(InputError, match=r"is now read differently .* choose another --name"):
        run_again(released, "plain")
    assert in_ledger(released, "select count(*) from problems where content like '%Passage.%'") == 0
    assert alphalaw.Results(released.root, "study-c0fbe9").report().exists()
