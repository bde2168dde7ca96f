"""A bundle that is damaged, tampered with or too new is refused with its cause."""

import pytest

import alphalaw
from alphalaw.errors import InputError
from alphalaw.store.bundles import bundle_file
from stored_workspaces import read_zip, write_zip

pytestmark = pytest.mark.usefixtures("without_fits")


@pytest.fixture
def dataset(problems):
    return problems(8, n_open=2)


def test_a_damaged_bundle_is_refused_and_changes_nothing(run_study, workspace, receiver, tmp_path):
    run_study(2)
    path = alphalaw.bundle("s", tmp_path / "s.zip", workspace.root).path
    whole = path.read_bytes()
    files = read_zip(path)

    def edited(name, old, new):
        assert old in files[name]
        return write_zip(files | {name: files[name].replace(old, new)})

    cases = [
        (b"", "not a whole zip file"),
        (whole[: len(whole) // 2], "not a whole zip file"),
        (whole[:200] + bytes(20) + whole[220:], "not a whole zip file|not a JSON object"),
        (write_zip({"log.csv": "a,b"}), "must hold one alphalaw-bundle.json"),
        (write_zip({name: text for name, text in files.items() if name != "calls.jsonl"}), "lacks calls.jsonl"),
        (write_zip(files | {"trials.jsonl": files["trials.jsonl"].partition("\n")[2]}), "has 3 rows, not 4"),
        (write_zip(files | {"trials.jsonl": files["trials.jsonl"] * 2}), "(?i)unique"),
        (write_zip(files | {"calls.jsonl": "[" * 100_000}), "recursion"),
        (write_zip(files | {"extra": bytes(bundle_file.MAX_ROW_BYTES + 1)}), "too large"),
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
            alphalaw.restore(path, receiver.root)
    assert not receiver.root.exists()


def test_a_bundle_that_was_unzipped_and_zipped_again_on_windows_is_accepted(run_study, workspace, receiver, tmp_path):
    run_study(2)
    path = alphalaw.bundle("s", tmp_path / "s.zip", workspace.root).path
    files = read_zip(path)
    path.write_bytes(write_zip({f"s/{name}": text.replace("\n", "\r\n") for name, text in files.items()}))
    assert alphalaw.restore(path, receiver.root).n_new_trials == 4
