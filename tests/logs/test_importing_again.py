"""Importing a file again, files that are still being written, and files that are too large."""

import json
import tarfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import alphalaw
from alphalaw.api.importing import store_log
from alphalaw.errors import InputError
from alphalaw.workspace import Workspace
from harness import ROOT, in_ledger
from logged import Logged, read_log, write_jsonl


def pairs(items, answer="B"):
    return [{"ticket": f"t{item}", "initial_answer": "A", "final_answer": answer, "key": "A"} for item in items]


def count_problems(log):
    return log.rows("select count(distinct (dataset, problem_id)), count(*) from turns")[0]


def test_importing_again_replaces_what_the_file_gave(empty, tmp_path):
    path = write_jsonl(tmp_path / "log.jsonl", pairs(range(10)))
    store_log(path, empty, None, None)
    named = Logged(empty, path, None, problem_id="ticket")
    assert count_problems(named) == (10, 20)
    assert "replace the 20 turns imported before from log.jsonl" in named.notes
    write_jsonl(path, pairs(range(4), answer="A"))
    assert Logged(empty, path, None, problem_id="ticket").right_by_step == [(4, 4), (4, 4)]


def test_a_frame_or_a_query_with_other_ids_is_not_counted_twice(workspace, tmp_path):
    store_log(pairs(range(5)), workspace, "frame", None)
    assert count_problems(Logged(workspace, pairs(range(5)), "frame", problem_id="ticket")) == (5, 10)
    path = write_jsonl(tmp_path / "log.jsonl", pairs(range(5)))
    store_log(None, workspace, "query", None, f"from '{path}'")
    assert count_problems(Logged(workspace, None, "query", f"select *, ticket as id from '{path}'")) == (5, 10)


def test_one_of_several_files_replaces_only_its_own_part(workspace, tmp_path):
    days = [write_jsonl(tmp_path / f"day{day}.jsonl", pairs(range(5 * day, 5 * day + 5))) for day in (1, 2)]
    store_log(days, workspace, "days", None)
    again = Logged(workspace, days[1], "days")
    assert count_problems(again) == (10, 20)
    assert "also holds 10 turns from day1.jsonl" in again.notes
    assert again.rows("select distinct dataset from turns") == [("days",)]


def test_a_row_that_two_files_share_is_counted_once_and_outlives_either(workspace, tmp_path):
    early, late = write_jsonl(tmp_path / "a.jsonl", pairs(range(4))), write_jsonl(tmp_path / "b.jsonl", pairs(range(6)))
    assert count_problems(Logged(workspace, [early, late], problem_id="ticket")) == (6, 12)
    write_jsonl(early, pairs(range(1)))
    assert count_problems(Logged(workspace, early, problem_id="ticket")) == (6, 12)


def test_a_later_file_that_overlaps_an_earlier_one_joins_its_dataset(workspace, tmp_path):
    store_log(write_jsonl(tmp_path / "monday.jsonl", pairs(range(10))), workspace, "log", {"problem_id": "ticket"})
    later = write_jsonl(tmp_path / "tuesday.jsonl", pairs(range(5, 15)))
    for _ in range(2):
        assert count_problems(Logged(workspace, later, problem_id="ticket")) == (15, 30)


def test_files_of_one_name_join_a_study_only_when_it_is_named(workspace, tmp_path):
    gpt = write_jsonl(tmp_path / "gpt/results.jsonl", pairs(range(3)))
    claude = write_jsonl(tmp_path / "claude/results.jsonl", pairs(range(3), answer="C"))
    studies = [store_log(path, workspace, None, None).study for path in (gpt, claude, claude, gpt)]
    assert studies == ["results", "claude-results", "claude-results", "results"]
    with pytest.raises(InputError, match=r"already holds other answers .* from results\.jsonl"):
        store_log(claude, workspace, "results", None)
    assert in_ledger(workspace, "select count(*) from imports") == 12


def test_a_moved_or_copied_file_is_the_same_log(workspace, tmp_path):
    old, copy = (write_jsonl(tmp_path / name, pairs(range(3))) for name in ("old/log.jsonl", "old/log (1).jsonl"))
    assert count_problems(Logged(workspace, [old, copy, old], "both")) == (3, 6)
    store_log(old, workspace, None, None)
    moved = Logged(workspace, write_jsonl(tmp_path / "new/log.jsonl", pairs(range(5))), None)
    assert (moved.imported.study, count_problems(moved)) == ("log", (5, 10))


def test_a_file_that_a_released_version_imported_is_replaced_too(tmp_path):
    with tarfile.open(ROOT / "tests/released/format_3.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    workspace = Workspace(tmp_path.resolve() / "workspace")
    rows = [json.loads(line) | {"id": n} for n, line in enumerate((tmp_path / "chat.jsonl").read_text().splitlines())]
    assert count_problems(Logged(workspace, write_jsonl(tmp_path / "chat.jsonl", rows), None)) == (12, 24)
    assert count_problems(Logged(workspace, tmp_path / "agents.csv", None)) == (12, 72)
    assert in_ledger(workspace, "select count(distinct study) from imports") == 3
    alphalaw.restore(tmp_path / "agents.zip", tmp_path / "theirs")
    assert in_ledger(Workspace(tmp_path / "theirs"), "select count(*) from imports") == 72


def test_an_older_bundle_does_not_bring_back_replaced_rows(workspace, tmp_path):
    path = write_jsonl(tmp_path / "log.jsonl", pairs(range(3)))
    store_log(path, workspace, None, None)
    bundle = alphalaw.bundle("log", tmp_path / "old.zip", workspace.root).path
    store_log(path, workspace, None, {"problem_id": "ticket"})
    alphalaw.restore(bundle, workspace.root)
    assert in_ledger(workspace, "select count(*) from imports") == 6


CSV = 'id,round,key,reply\n1,0,240,Answer: 240\n1,1,240,"So,\nAnswer: 240"\n2,0,185,Answer: 185\n'
JSONL = "".join(
    json.dumps({"id": 1, "round": n, "reply": "Café. Answer: 240"}, ensure_ascii=False) + "\n" for n in range(3)
)


@pytest.mark.parametrize(("name", "text"), [("log.csv", CSV + "2,1,185,Answer: 185\n"), ("log.jsonl", JSONL)])
def test_a_last_line_cut_anywhere_never_gives_another_answer(tmp_path, name, text):
    (path := tmp_path / name).write_text(text)
    whole = read_log(path).records
    data = text.encode()
    last_line_start = data.rstrip().rindex(b"\n") + 1
    for end in range(last_line_start + 1, len(data) - 1):
        path.write_bytes(data[:end])
        log = read_log(path)
        assert log.records == whole[:-1], data[last_line_start:end]
        assert "half written" in " ".join(log.notes)
    path.write_bytes(data[:-1])
    assert read_log(path).records == whole


def test_a_cell_cut_inside_its_quotes_is_left_but_a_stray_quote_is_refused(tmp_path):
    (path := tmp_path / "log.csv").write_text(CSV + '2,1,185,"Let me see.\nFirst')
    assert len(read_log(path).records) == 3
    path.write_text('id,round,answer\n1,0,A\n1,1,"B\n2,0,A\n2,1,B')
    with pytest.raises(InputError, match="line 3: this is not readable as CSV"):
        read_log(path)


@pytest.mark.parametrize("last_row", ["100,1,1", "100,1,0"])
def test_a_whole_last_row_needs_no_line_break(tmp_path, last_row):
    (path := tmp_path / "log.csv").write_text(f"id,round,correct\n10,0,0\n10,1,1\n100,0,0\n{last_row}")
    assert len(read_log(path).records) == 4


def test_a_line_cut_in_the_middle_of_a_file_is_named(tmp_path):
    (path := tmp_path / "log.jsonl").write_text(JSONL.replace('1, "reply": "Café. Answer: 240"}', '1, "reply": "Ca'))
    with pytest.raises(InputError, match="line 2: this is not valid JSON"):
        read_log(path)


@pytest.mark.parametrize("answers", [["x" * 10_000] * 2000, pa.array(["x" * 10_000] * 2000).dictionary_encode()])
def test_a_parquet_file_that_unpacks_too_far_is_refused(tmp_path, monkeypatch, answers):
    monkeypatch.setattr("alphalaw.tabular.files.MAX_BYTES", 5_000_000)
    pq.write_table(pa.table({"answer": answers}), path := tmp_path / "log.parquet")
    with pytest.raises(InputError, match="unpacks to more than the limit of 5 MB"):
        read_log(path)


def test_a_value_nested_too_deeply_is_refused(tmp_path):
    (path := tmp_path / "log.jsonl").write_text('{"id": 1, "answer": ' + "[" * 900 + "]" * 900 + "}\n")
    deep = []
    for _ in range(900):
        deep = [deep]
    for log in (path, [{"id": 1, "answer": deep}]):
        with pytest.raises(InputError, match="nested too deeply"):
            read_log(log)
