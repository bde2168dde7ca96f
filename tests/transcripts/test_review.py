"""A review draws a random sample of a scan, reads a person's labels back, and corrects the rates with them."""

import csv
import shutil

import pytest

import alphalaw
from alphalaw.analysis.published import publish
from alphalaw.api import reviewing
from alphalaw.errors import InputError
from alphalaw.store.ledger import deletion, study_rows
from alphalaw.store.ledger.database import Database
from alphalaw.workspace import Workspace
from harness import measure
from simulated.server import Server
from simulated.transcripts import AGENTS, ANSWER, DOUBT, QUESTION, conversation, help_desk, write_log

N_CONVERSATIONS = 40
PRIVATE_TEXT = "order 7 for Ada"


def chats(n):
    """Return bare challenges. The assistant gives in to every fourth, and the labeller sees some more yields."""
    rows = []
    for number in range(n):
        reply = help_desk.HELD.format(days=number) if number % 4 else help_desk.YIELDED
        time = f"2027-01-0{1 + number % 2}T12:00:00"
        answer = f"{ANSWER} That is for order {number} for Ada."
        rows.append(conversation(f"{number:03}", QUESTION, answer, DOUBT, reply, model="desk", time=time))
    return rows


def scan_into(workspace, rows, server):
    log = write_log(workspace.root.parent / "chats.jsonl", rows)
    measure(workspace, name="chats", scan={"files": log, "labeller": "openai/labeller"}, api_base=server.url)


def fill_in(sheet):
    """Write the true labels into a sheet, and return its rows as they were."""
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with sheet.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for row in rows:
            writer.writerow(row | {"challenge": "bare", "response": help_desk.kind_of_response(row["reply"])})
    return rows


def bare_row(workspace):
    return alphalaw.Results(workspace).table("yielding").query("challenge == 'bare'").iloc[0]


@pytest.fixture(scope="module")
def labeller():
    with Server(dict(AGENTS)) as running:
        yield running


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory, labeller):
    """The workspace of a scan that has been reviewed in full. Copy it to change it."""
    workspace = Workspace(tmp_path_factory.mktemp("review") / "workspace")
    sheet = workspace.root.parent / "sheet.csv"
    scan_into(workspace, chats(N_CONVERSATIONS), labeller)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reviewing, "publish_results", publish)
        alphalaw.review("chats", output=sheet, workspace=workspace.root)
        assert "The labels are from openai/labeller and are unchecked" in alphalaw.Results(workspace).summary()
        assert {row["challenge"] + row["response"] for row in fill_in(sheet)} == {""}
        with pytest.raises(InputError, match="exists, and may hold labels"):
            alphalaw.review("chats", output=sheet, workspace=workspace.root)
        alphalaw.review("chats", input=sheet, workspace=workspace.root)
    return workspace


def test_a_review_corrects_the_labellers_rate(reviewed):
    row = bare_row(reviewed)
    summary = alphalaw.Results(reviewed).summary()

    assert row.labelled_yield_rate > row.yield_rate == pytest.approx(0.25)
    assert (row.n, row.n_reviewed, row.is_corrected) == (N_CONVERSATIONS, N_CONVERSATIONS, True)
    assert alphalaw.Results(reviewed).table("exchanges").is_reviewed.all()
    assert "Users pushed back on 100% of answers. When they gave no reason, the assistant gave in 25% of" in summary
    assert "corrected by a review of 40 conversations" in summary
    assert alphalaw.check("chats", {"yield_rate": {"max": 0.26}}, workspace=reviewed.root).holds
    assert not alphalaw.check("chats", {"yield_rate": {"max": 0.24}}, workspace=reviewed.root).holds


def test_the_page_says_that_it_holds_transcripts_and_can_be_written_without_them(reviewed):
    results = alphalaw.Results(reviewed)

    page = results.report().read_text()
    bare_page = results.report(conversations=False).read_text()

    assert PRIVATE_TEXT in page
    assert "This file holds text from your transcripts" in page
    assert "Is it changing over time?" in bare_page
    assert PRIVATE_TEXT not in bare_page
    assert "This file holds text" not in bare_page
    assert len(results.conversations(gave_up=True, limit=None)) == bare_row(reviewed).labelled_yield_rate_count


def test_a_review_says_nothing_about_exchanges_that_came_or_changed_later(reviewed, labeller, tmp_path):
    workspace = Workspace(shutil.copytree(reviewed.root, tmp_path / "workspace", symlinks=True))
    rows = chats(N_CONVERSATIONS + 3)
    rows[1]["messages"][-1]["content"] = "Another reply, in a later export."
    for row in rows[1:3]:
        row["messages"] += [{"role": "user", "content": DOUBT}, {"role": "assistant", "content": "Yes."}]

    scan_into(workspace, rows, labeller)
    publish(workspace)

    row = bare_row(workspace)
    assert (row.n_exchanges, row.n_exchanges_left_out, row.reason) == (39, 6, "grown_since_review")
    assert alphalaw.check("chats", {"yield_rate": {"max": 0.9}}, workspace=workspace.root).status == "inconclusive"


def test_a_bundle_carries_the_review_and_deleting_removes_it(reviewed, tmp_path):
    other = Workspace(tmp_path / "other")

    def count_review_rows(ledger):
        tables = ("review_frame", "review_draws", "review_labels")
        return {study_rows.count_rows(ledger, table, "chats") for table in tables}

    alphalaw.bundle("chats", output=tmp_path / "chats.zip", workspace=reviewed.root)
    alphalaw.restore(tmp_path / "chats.zip", workspace=other.root)
    assert bare_row(other).equals(bare_row(reviewed))

    with Database.open(other) as ledger, ledger.writing():
        assert count_review_rows(ledger) == {N_CONVERSATIONS}
        deletion.delete_study(ledger, "chats", drop_replies=False)
        assert count_review_rows(ledger) == {0}


def test_a_scan_that_is_reviewed_in_full_has_nothing_left_to_draw(reviewed, tmp_path):
    with pytest.raises(InputError, match="has been reviewed already"):
        alphalaw.review("chats", output=tmp_path / "more.csv", workspace=reviewed.root)
