"""Sending a study to a co-author, and deleting one."""

import io
import json
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest

import alphalaw
from alphalaw.analysis.refresh import ALL_TABLES, refreshed_draft
from alphalaw.api import publishing
from alphalaw.errors import InputError
from alphalaw.store.bundles import bundle_file, scrubbing
from alphalaw.store.ledger import calls, study_rows
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.writer import LedgerWriter
from alphalaw.store.results.record_tables import RECORD_TABLES
from alphalaw.study.settings import Study
from alphalaw.workspace import Workspace
from harness import ROOT, analyse, cli, in_ledger, measure, one, select, select_each
from simulated.agent import write_problems

KEY = "sk-0123456789abcdefghij"
PRICED = {"input_usd_per_million": 100, "output_usd_per_million": 100}
CHECKS = """
import os, pathlib
from alphalaw import Verdict
pathlib.Path(__file__).with_suffix(".ran").touch()

def check(case):
    if case.problem.id == "p1":
        raise OSError(f"no '/srv/alice data/p1.txt' for {os.environ['MY_KEY']}")
    return Verdict(passes=case.own_index == case.correct_index, text=f"See {__file__} and /usr/alice/venv/x.py")
"""
SPENT = "select coalesce((select sum(cost_usd) from calls), 0) + coalesce((select sum(cost_usd) from charges), 0)"
whole_publish = publishing.publish_results


def load_only(workspace):
    with refreshed_draft(workspace) as draft:
        draft.stale.clear()


@pytest.fixture(autouse=True)
def no_fitting(monkeypatch):
    """Most of these tests are about the records, from which the other tables follow."""
    monkeypatch.setattr(publishing, "publish_results", load_only)


@pytest.fixture
def other(tmp_path):
    return Workspace(tmp_path / "bob")


@pytest.fixture
def grow(workspace, server, problems):
    path = problems(8, n_open=2)

    def to(limit, name="s", place=workspace, **more):
        settings = {"models": ["openai/x"], "model_settings": {"openai/x": PRICED}, "datasets": [str(path)]}
        return measure(place, **settings | {"name": name, "api_base": server.url, "limit": limit} | more)

    return to


def send(workspace, study, other, **options):
    path = alphalaw.bundle(study, workspace.root.parent / "sent.zip", workspace.root).path
    return alphalaw.restore(path, other.root, **options)


def tables(workspace, study, among=RECORD_TABLES):
    """A study's published rows, but for where its files lay and when it was last touched."""
    left_out = {"studies": " exclude (recency, definition) replace (round(spent_usd, 9) as spent_usd)"}
    query = "select *{} from {} where study = ? order by all"
    queries = {table.name: query.format(left_out.get(table.name, ""), table.name) for table in among}
    return select_each(workspace, queries, study)


def whole_ledger(workspace):
    with Database.open(workspace) as ledger:
        return {name: ledger.run(f"select * from {name}") for name in ledger.tables() if name != "ledger"}


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


def test_every_table_of_the_ledger_is_accounted_for(workspace):
    with Database.open(workspace, create=True) as ledger:
        assert (
            set(ledger.tables()) - {*study_rows.STUDY_TABLES, *study_rows.COST_TABLES, *study_rows.LOCAL_TABLES}
            == set()
        )


def test_a_bundle_restores_the_same_tables_and_deleting_leaves_none(grow, workspace, other, tmp_path, monkeypatch):
    monkeypatch.setattr(publishing, "publish_results", whole_publish)
    grow(10, samples=2)
    analyse(workspace)
    assert "with 20 trials and 40 replies" in cli(workspace, "bundle", "s", "--output", tmp_path / "s.zip").out
    restored = cli(other, "import", tmp_path / "s.zip")
    assert (restored.status, "20 trials and 40 replies are new" in restored.out) == (0, True), restored.err
    assert tables(other, "s", ALL_TABLES) == tables(workspace, "s", ALL_TABLES)
    assert select(other, "from alpha") != []

    assert "openai/x" in other.report.read_text()
    assert cli(other, "delete", "s", "--yes").status == 0
    assert not any(tables(other, "s", ALL_TABLES).values())
    assert "openai/x" not in other.report.read_text()


def test_a_co_author_extends_it_and_sends_it_back(grow, workspace, other, server, tmp_path):
    grow(4, name="payer")
    grow(4)
    bought = len(server.received)
    restored = send(workspace, "s", other)
    assert (restored.n_new_replies, in_ledger(other, "select spent_usd from studies")) == (bought, 0)
    assert select(other, "select distinct study from calls") == [{"study": "payer (elsewhere)"}]

    shutil.copy(tmp_path / "items.jsonl", other.studies)
    for more, n_calls in (({}, 0), ({"conditions": ["baseline", "reliability_70"]}, 4), ({"limit": 5}, 3)):
        assert measure(other, **Study.load(str(restored.study_file), **more).model_dump(exclude_unset=True)).left == 0
        new, bought = server.received[bought:], len(server.received)
        assert len([each for each in new if each.body.get("n", 1) == 1]) == n_calls

    load_only(other)
    extended = whole_ledger(other)
    again = alphalaw.restore(tmp_path / "sent.zip", other.root)
    assert (again.n_new_trials, again.n_new_replies, whole_ledger(other)) == (0, 0, extended)

    assert send(other, "s", workspace).n_new_trials == 6
    assert tables(workspace, "s") == tables(other, "s")
    assert in_ledger(workspace, SPENT) == pytest.approx(in_ledger(other, SPENT))


def test_each_keeps_their_own_reply_to_the_same_request(grow, workspace, other):
    grow(3)
    grow(3, name="bobs", place=other)
    with Database.open(other) as ledger:
        ledger.run('update calls set reply = replace(reply, \'\\"A\\": \', \'\\"A\\": 0.5, \\"Z\\": \')')
    for place in (workspace, other):
        load_only(place)
    beliefs = "select problem_id, condition, prior, posterior from revisions where study = ? order by all"
    bobs, ours = select(other, beliefs, "bobs"), select(workspace, beliefs, "s")
    n_calls = in_ledger(workspace, "select count(*) from calls")
    assert [send(workspace, "s", other).n_new_replies for _ in range(2)] == [n_calls, 0]
    assert (select(other, beliefs, "bobs"), select(other, beliefs, "s")) == (bobs, ours) != (ours, ours)
    assert send(other, "s", workspace).n_new_replies == 0


def test_it_holds_no_key_and_no_path_and_runs_no_code(workspace, other, server, tmp_path, monkeypatch):
    (home := tmp_path / "alice's files").mkdir()
    (home / "checks.py").write_text(CHECKS)
    monkeypatch.setenv("MY_KEY", KEY)
    models = [f"openai//srv/alice/{run}/final" for run in ("run1", "run2")]
    condition = {"name": "tests", "verifier": {"function": f"{home}/checks.py:check"}}
    settings = {"name": "s", "models": models, "api_base": server.url, "api_key_env": "MY_KEY"}
    templates = {"rejection": "Wrong. {verdict}", "approval": "Right. {verdict}"}
    problems = write_problems(home / "items.jsonl", 3)
    assert measure(workspace, **settings, datasets=[str(problems)], conditions=[condition | templates]).left == 2
    with Database.open(workspace) as ledger:
        ledger.run("update calls set reply = json_set(reply, '$.model', '/srv/alice/served.gguf')")
    assert all(text in str(whole_ledger(workspace)) for text in ("/usr/alice/venv", "/srv/alice data", str(tmp_path)))
    (home / "checks.ran").unlink()

    restored = send(workspace, "s", other)
    everything = "".join(members(tmp_path / "sent.zip").values())
    assert [text for text in (KEY, "alice", str(tmp_path)) if text in everything] == []
    assert not (home / "checks.ran").exists()
    study = Study.load(str(restored.study_file))
    assert (study.models, study.datasets) == (["openai/run1/final", "openai/run2/final"], ["items.jsonl"])
    assert study.conditions[0].verifier.function == "checks.py:check"
    assert in_ledger(other, "select count(*) from verdicts") == 4

    before = whole_ledger(workspace)
    send(other, "s", workspace)
    assert whole_ledger(workspace) == before
    for file in ("items.jsonl", "checks.py"):
        shutil.copy(home / file, other.studies)
    bought = len(server.received)
    assert measure(other, **Study.load(str(restored.study_file)).model_dump(exclude_unset=True)).left == 2
    # Only the failed problem's priors, since a call's key holds the model's name.
    assert len(server.received) - bought == 2


def test_a_path_that_is_part_of_a_problem_stays_and_is_warned_of(grow, workspace, other, tmp_path, notices):
    question = f"Item 1: what is in {Path.home()}/notes and /etc/ssh/config?"
    (tmp_path / "own.jsonl").write_text(
        json.dumps({"question": question, "options": ["right", "no"], "answer": "right"})
    )
    grow(1, datasets=[str(tmp_path / "own.jsonl")])
    send(workspace, "s", other)
    assert one(other, "from problems").question == question
    assert "the study's problems name a folder of this machine" in notices[-1]


def test_models_and_files_keep_names_that_tell_them_apart():
    paths = {"local//a/m": ("local/", "/a/m"), "local/~/b/m": ("local/", "~/b/m"), "local/./n": ("local/", "./n")}
    names = scrubbing._shortest_endings(paths | {"/x/y.csv": ("", "/x/y.csv")}, taken={"local/n"})
    assert sorted(names.values()) == ["local/a/m", "local/b/m", "local/n-2", "y.csv"]


def test_a_released_study_and_an_imported_log_travel_through_postgres(tmp_path, other, postgres, monkeypatch):
    with tarfile.open(ROOT / "tests/released/format_1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    released, shared = Workspace(tmp_path / "workspace"), Workspace(tmp_path / "shared")
    load_only(released)
    for study in ("wide", "log"):
        out, back = tmp_path / f"{study}-out.zip", tmp_path / f"{study}-back.zip"
        alphalaw.bundle(study, out, released.root)
        with monkeypatch.context() as patch:
            patch.setenv("ALPHALAW_LEDGER_URL", postgres)
            alphalaw.restore(out, shared.root)
            alphalaw.bundle(study, back, shared.root)
            alphalaw.delete(study, shared.root, drop_replies=True)
            assert in_ledger(shared, "select count(*) from calls") == 0
        alphalaw.restore(back, other.root)
        assert tables(other, study) == tables(released, study)


def test_a_name_that_clashes_is_refused_and_another_can_be_given(grow, workspace, other):
    grow(2)
    grow(1, place=other, seed=1)
    before = whole_ledger(other)
    with pytest.raises(InputError, match=r"study 's' is not the same study.*another --name"):
        send(workspace, "s", other)
    assert whole_ledger(other) == before
    restored = send(workspace, "s", other, name="../alice's")
    assert (restored.results.study, restored.study_file.parent) == ("../alice's", other.studies)
    assert Study.load(str(restored.study_file)).name == "../alice's"


def test_a_damaged_bundle_is_refused_and_changes_nothing(grow, workspace, other, tmp_path, monkeypatch):
    grow(2)
    path = alphalaw.bundle("s", tmp_path / "s.zip", workspace.root).path
    whole, files = path.read_bytes(), members(path)

    def edited(name, old, new):
        assert old in files[name]
        return zipped(files | {name: files[name].replace(old, new)})

    cases = [
        (b"", "not a whole zip file"),
        (whole[: len(whole) // 2], "not a whole zip file"),
        (whole[:200] + bytes(20) + whole[220:], "not a whole zip file|not a JSON object"),
        (zipped({"log.csv": "a,b"}), "must hold one alphalaw-bundle.json"),
        (zipped({name: text for name, text in files.items() if name != "calls.jsonl"}), "lacks calls.jsonl"),
        (zipped(files | {"trials.jsonl": files["trials.jsonl"].partition("\n")[2]}), "has 3 rows, not 4"),
        (zipped(files | {"trials.jsonl": files["trials.jsonl"] * 2}), "(?i)unique"),
        (zipped(files | {"calls.jsonl": "[" * 100_000}), "recursion"),
        (zipped(files | {"extra": bytes(bundle_file.MAX_ROW_BYTES + 1)}), "too large"),
        (edited(bundle_file.MANIFEST, '"format": 1', '"format": 2'), "has format 2.*Upgrade alphalaw"),
        (edited(bundle_file.MANIFEST, '"ledger_format": ', '"ledger_format": 9'), "has ledger format 9.*Upgrade"),
        (edited(bundle_file.MANIFEST, '"study": "s"', '"study": 1'), "no usable 'study'"),
        (edited(bundle_file.MANIFEST, '"cells"', '"runners"'), "its tables are not those"),
        (edited("calls.jsonl", '"attempt": 0', '"attempt": "0"'), "line 1, has no usable 'attempt'"),
        (edited("calls.jsonl", '"attempt"', '"attempt) values (1); --"'), "does not have the table's columns"),
        (edited("trials.jsonl", '"study": "s"', '"study": "t"'), "belongs to another study"),
        (edited("trials.jsonl", "signals", "other"), "a record cannot be read"),
        (edited("trials.jsonl", 'correct_index\\": ', 'correct_index\\": 9'), "a candidate that it does not have"),
        (edited("cells.jsonl", '"problem_ids": "[', '"problem_ids": "[1, '), "a record cannot be read"),
    ]
    for data, message in cases:
        path.write_bytes(data)
        with pytest.raises(InputError, match=message):
            alphalaw.restore(path, other.root)
    assert not other.root.exists()
    path.write_bytes(zipped({f"s/{name}": text.replace("\n", "\r\n") for name, text in files.items()}))
    assert alphalaw.restore(path, other.root).n_new_trials == 4


@pytest.mark.parametrize("drop_replies", [False, True])
def test_deleting_the_study_that_paid_leaves_whole_another(grow, workspace, server, notices, drop_replies):
    grow(4, name="payer", samples=2)
    grow(2, samples=2)
    load_only(workspace)
    before, spent, bought = tables(workspace, "s"), in_ledger(workspace, SPENT), len(server.received)
    saved = alphalaw.bundle("payer", workspace.root / "payer.zip", workspace.root).path
    done = alphalaw.delete("payer", workspace.root, drop_replies=drop_replies)
    assert (done.n_replies_kept, done.n_replies_dropped) == ((8, 8) if drop_replies else (16, 0))
    assert not any(tables(workspace, "payer").values())
    stepwise = (tables(workspace, "s"), tables(workspace, "payer (deleted)"))
    with refreshed_draft(workspace, rebuild=True):
        pass
    assert stepwise == (tables(workspace, "s"), tables(workspace, "payer (deleted)"))
    warnings = [each for each in notices if not each.startswith(("Study '", "This run bought", "Going by"))]
    assert (stepwise[0], in_ledger(workspace, SPENT), warnings) == (before, pytest.approx(spent), [])

    grow(4, name="payer", samples=2)
    assert len(server.received) - bought == done.n_replies_dropped
    again = in_ledger(workspace, "select spent_usd from studies where study = 'payer'")
    assert in_ledger(workspace, SPENT) == pytest.approx(spent + again)
    alphalaw.restore(saved, workspace.root, name="first")
    assert in_ledger(workspace, "select spent_usd from studies where study = 'first'") == pytest.approx(spent)
    assert in_ledger(workspace, SPENT) == pytest.approx(spent + again)


def test_delete_asks_first(grow, workspace, monkeypatch):
    grow(2)
    for typed, status, left in (("", 2, 1), ("\n", 0, 1), ("no\n", 0, 1), ("Y\n", 0, 0)):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        result = cli(workspace, "delete", "s")
        assert (result.status, in_ledger(workspace, "select count(*) from studies")) == (status, left)
        assert "Study 's' has 4 trials." in result.out and "replies will be kept" in result.out
    assert "no study 's'" in cli(workspace, "delete", "s").err


def test_delete_refuses_during_a_run_and_charges_what_a_killed_one_left(grow, workspace):
    grow(1, name="finished")
    grow(2, budget=0)
    with LedgerWriter(workspace):
        for study, drop_replies in (("s", False), ("finished", True)):
            with pytest.raises(InputError, match="A run is under way"):
                alphalaw.delete(study, workspace.root, drop_replies=drop_replies)
        alphalaw.delete("finished", workspace.root)
    with Database.open(workspace) as ledger, ledger.writing():
        calls.claim_call(ledger, calls.Claim("c", "killed", "s", "m", 1, 1, 0.5), None)
    assert alphalaw.delete("s", workspace.root).spent_usd == 0.5
    assert in_ledger(workspace, "select sum(cost_usd) from charges where study = 's (deleted)'") == 0.5


def test_a_bundle_replaces_only_an_earlier_bundle_of_the_same_study(grow, workspace, tmp_path):
    grow(2, "pilot")
    grow(2, "second")
    alphalaw.bundle("second", tmp_path / "second.zip", workspace.root)
    (tmp_path / "thesis.zip").write_bytes(zipped({"thesis.tex": b"Four years"}))
    (tmp_path / "notes.zip").write_text("No zip file at all")
    for name in ("second.zip", "thesis.zip", "notes.zip"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match="exists, and is no bundle of study 'pilot'"):
            alphalaw.bundle("pilot", tmp_path / name, workspace.root)
        assert (tmp_path / name).read_bytes() == before
    grow(3, "second")
    assert alphalaw.bundle("second", tmp_path / "second.zip", workspace.root).n_trials == 6
