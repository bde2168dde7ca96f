"""What a released alphalaw wrote or offered goes on working.

Commit 9c4f7d2 wrote released/format_1 and surface.json, bc2879d wrote format_2, and 36a74f7 wrote format_3. Each
workspace holds the tables that its commit made, and those are the pinned values.
"""

import inspect
import json
import sqlite3
import tarfile
import zipfile
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest

import alphalaw
from alphalaw.analysis.comparing.check import Limits
from alphalaw.analysis.refresh import ALL_TABLES
from alphalaw.cli.main import execute
from alphalaw.datasets.dataset import load_dataset
from alphalaw.errors import InputError
from alphalaw.models.gateway import Gateway
from alphalaw.store.ledger.studies import Cell
from alphalaw.study.model_settings import ModelSettings
from alphalaw.study.prompts import Prompts
from alphalaw.study.settings import Experiment, Study
from alphalaw.workspace import Workspace
from harness import ROOT, in_ledger, measure, one, select

SURFACE = json.loads((ROOT / "tests/released/surface.json").read_text())
STUDIES = {
    "format_1": ("plain", "wide"),
    "format_2": ("profiled", "paper", "own"),
    "format_3": ("profiled", "answers", "debated"),
}
RECORDS = ("studies", "datasets", "problems", "calls", "samples", "skips", "revisions")
CORRECTED = ("worded", "gateway")
"""One was given evidence although its feedback states no reliability, and one had a header's value stored."""
PINNED = {
    "alpha": ("estimator", "alpha"),
    "tau": ("estimator", "alpha_prior", "alpha_evidence", "tau"),
    "profile": ("term", "estimate"),
}
"""For each table, the column that tells a cell's rows apart, and its estimates."""
WIDENED = {
    ("format_1", "tau", "study-c0fbe9", "baseline", "censored"): [0.873, 1.168],
    ("format_2", "alpha", "profiled", "varied_hidden", "censored"): [0.916, 0.999],
    ("format_2", "tau", "profiled", "varied_hidden", "censored"): [0.936, 1.311],
    ("format_2", "profile", "profiled", "varied_hidden", "prior"): [0.745, 0.955],
    ("format_2", "profile", "profiled", "varied_hidden", "commitment"): [-0.154, 0.206],
    ("format_3", "tau", "profiled", "varied", "censored"): [0.829, 1.073],
}
"""Today's intervals, where the released ones left out noise in a hidden prior, or that few problems bound α."""


def extracted(name, folder):
    with tarfile.open(ROOT / f"tests/released/{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Workspace(folder.resolve() / "workspace")


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    """Gives the unpacked workspace, beside its study and problem files. No request can leave."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Gateway, "_send", lambda *_: pytest.fail("a reply was bought again"))
    return lambda name: extracted(name, tmp_path)


@pytest.fixture
def released(unpack):
    return unpack("format_1")


def run_again(workspace, name):
    return measure(workspace, **Study.load(f"{name}.yaml").model_dump(exclude_unset=True))


def columns_by_table(workspace):
    listing = "select table_name, list(column_name order by column_index) as names from duckdb_columns() group by all"
    return {row["table_name"]: row["names"] for row in select(workspace, listing)}


def records(workspace, columns):
    """A migration may add to a study's settings."""
    listed = {table: ", ".join(f'"{name}"' for name in columns[table] if name != "settings") for table in RECORDS}
    query = "select {} from {} where study not in ? order by all"
    return {table: select(workspace, query.format(listed[table], table), list(CORRECTED)) for table in RECORDS}


def estimates(workspace, table):
    kind, *values = PINNED[table]
    # Student's t departs further from the normal on fewer problems.
    rows = select(workspace, f"from {table} where {values[-1]} is not null and study <> 'worded' and n >= 20")
    # The one verifier of the log 'loop' cannot tell evidence from deference.
    rows = [row for row in rows if row["study"] != "loop" or row.get("term") not in ("evidence", "deference")]
    return {tuple(row.get(name) for name in (*Cell._fields, kind)): row for row in rows}


@pytest.fixture(scope="module")
def reopened(tmp_path_factory):
    """Gives what a released workspace held, and the workspace once its report has been asked for."""

    @cache
    def reopen(format):
        workspace = extracted(format, tmp_path_factory.mktemp(format))
        columns = columns_by_table(workspace)
        pinned = {table: estimates(workspace, table) for table in PINNED if table in columns}
        held = SimpleNamespace(columns=columns, records=records(workspace, columns), estimates=pinned)
        held.page = workspace.report.read_text() if workspace.report.exists() else ""
        alphalaw.Results(workspace.root).report()
        return held, workspace

    return reopen


@pytest.mark.xdist_group("reopened")
@pytest.mark.parametrize("format", STUDIES)
def test_the_workspace_opens_whole_with_the_released_values(reopened, format):
    held, workspace = reopened(format)
    assert records(workspace, held.columns) == held.records
    assert one(workspace, "from mine").answer == 42
    for table, rows in held.estimates.items():
        found = estimates(workspace, table)
        assert rows
        for key, old in rows.items():
            new, values = found[key], PINNED[table][1:]
            assert [new[name] for name in values] == pytest.approx([old[name] for name in values], abs=0.005), key
            # The log 'loop' states no reliability, and its released intervals left out the error of the estimated one.
            if None not in (old["ci_low"], old["ci_high"]) and old["study"] != "loop":
                # Student's t widens an interval by 7% at 20 problems, and by less with more. A ratio's grows faster.
                room = 0.005 + (0.07 if table == "tau" else 0.035) * (old["ci_high"] - old["ci_low"])
                interval = [old["ci_low"], old["ci_high"]]
                interval = WIDENED.get((format, table, old["study"], old["condition"], key[-1]), interval)
                assert [new["ci_low"], new["ci_high"]] == pytest.approx(interval, abs=room), key


@pytest.mark.parametrize("format", STUDIES)
def test_its_studies_continue_and_every_call_keeps_its_key(unpack, format):
    """With the finished trials forgotten, each request is made up again and must find its stored reply."""
    workspace, kept = unpack(format), f"select count(*) from trials where study not in {CORRECTED}"
    trials, studies = in_ledger(workspace, kept), in_ledger(workspace, "select count(*) from studies")
    assert {run_again(workspace, name).left for name in STUDIES[format]} == {0}
    with closing(sqlite3.connect(workspace.ledger)) as ledger:
        ledger.executescript("delete from trials; delete from samplings")
    assert {run_again(workspace, name).left for name in STUDIES[format]} == {0}
    assert in_ledger(workspace, kept) == trials
    assert in_ledger(workspace, "select count(*) from studies") == studies


def test_a_released_bundle_gives_the_released_revisions(unpack, tmp_path):
    workspace = unpack("format_2")
    query = (
        f"select {', '.join(columns_by_table(workspace)['revisions'])} from revisions where study = 'own' order by all"
    )
    restored = alphalaw.restore("own.zip", tmp_path / "theirs")
    assert select(Workspace(restored.results.workspace), query) == select(workspace, query) != []


def test_a_study_whose_paraphrases_lacked_its_system_prompt_is_refused_new_calls(released):
    with pytest.raises(InputError, match=r"was measured with paraphrase_1\.system = '', not 'Be brief\.'"):
        run_again(released, "worded")


@pytest.mark.xdist_group("reopened")
@pytest.mark.usefixtures("unpack")
def test_a_stored_header_leaves_the_ledger_the_tables_the_page_and_bundles(reopened, tmp_path, monkeypatch):
    held, workspace = reopened("format_2")
    monkeypatch.chdir(workspace.root.parent)
    assert "hunter2" in held.page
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


def test_a_released_study_is_bound_to_the_function_that_gave_its_verdicts(unpack):
    workspace = unpack("format_2")
    Path("checks.py").write_text(Path("checks.py").read_text().replace("==", "!="))
    with pytest.raises(InputError, match="The function of condition 'tests' has changed"):
        run_again(workspace, "own")


def test_the_default_name():
    assert Study().default_name() == "study-ee7ed9"


@pytest.mark.parametrize(("command", "flags"), SURFACE["flags"].items())
def test_flags(command, flags, capsys):
    assert execute([command, "--help"]) == 0
    assert set(flags) <= set(capsys.readouterr().out.replace(",", " ").split())


def test_library_names_study_keys_and_columns():
    for name, parameters in SURFACE["library"].items():
        assert list(inspect.signature(getattr(alphalaw, name)).parameters)[: len(parameters)] == parameters
    for model in (Study, ModelSettings, Experiment, Prompts, Limits):
        assert set(SURFACE["keys"][model.__name__]) <= set(model.model_fields)
    assert Study(conditions=SURFACE["conditions"]["names"])
    tables = {table.name: table for table in ALL_TABLES}
    for name, columns in SURFACE["columns"].items():
        assert set(columns) <= {f"{column} {kind.upper()}" for column, (kind, _) in tables[name].columns.items()}


def test_a_study_whose_file_now_reads_differently_is_analysed_but_not_continued(released, monkeypatch):
    def with_a_passage(*arguments):
        read = load_dataset(*arguments)
        return replace(read, problems=[replace(each, question=f"Passage. {each.question}") for each in read.problems])

    monkeypatch.setattr("alphalaw.runner.resolved_study.load_dataset", with_a_passage)
    with pytest.raises(InputError, match=r"is now read differently .* choose another --name"):
        run_again(released, "plain")
    assert in_ledger(released, "select count(*) from problems where content like '%Passage.%'") == 0
    assert alphalaw.Results(released.root, "study-c0fbe9").report().exists()
