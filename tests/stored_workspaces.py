"""Ways to set up and inspect a workspace's files, for the tests of the store and of released workspaces."""

import io
import tarfile
import zipfile

import alphalaw
from alphalaw.analysis.refresh import refreshed_draft
from alphalaw.store.ledger.database import Database
from alphalaw.store.results.record_tables import RECORD_TABLES
from alphalaw.workspace import Workspace
from harness import ROOT, cli, select_each

ODD_NAME = 'what? #1 100%20 it\'s "α" [a]*'
"""A folder's name with every character that a URL, SQL or a glob might take for something else."""
TOTAL_COST = "select coalesce((select sum(cost_usd) from calls), 0) + coalesce((select sum(cost_usd) from charges), 0)"


def extract_released(name, folder):
    """Unpack one of the archives in tests/released/ into a folder, and return the workspace in it."""
    with tarfile.open(ROOT / f"tests/released/{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Workspace(folder.resolve() / "workspace")


def publish_tables(workspace, into=None):
    """Load and publish the record tables, without the slow validation and fits."""
    with refreshed_draft(workspace, into=into):
        pass


def count_published_problems(workspace):
    """Return the number of problems that a user sees with `alphalaw sql`."""
    query = "select count(distinct problem_id) as n from revisions"
    return cli(workspace, "sql", query, "--format", "json").json[0]["n"]


def published_rows(workspace, study, tables=RECORD_TABLES):
    """Return a study's published rows by table, apart from where its files lay and when it was last run."""
    queries = {table.name: f"select * from {table.name} where study = ? order by all" for table in tables}
    queries["studies"] = """select * exclude (recency, definition) replace (round(spent_usd, 9) as spent_usd)
        from studies where study = ? order by all"""
    return select_each(workspace, queries, study)


def whole_ledger(workspace):
    """Return every row of the ledger by table, apart from its count of transactions."""
    with Database.open(workspace) as ledger:
        return {name: ledger.run(f"select * from {name}") for name in ledger.tables() if name != "ledger"}


def files_containing(workspace, text):
    """Return the names of the workspace's files whose bytes contain a text."""
    names = []
    for path in sorted(workspace.root.rglob("*")):
        if path.is_file() and not path.is_symlink() and text.encode() in path.read_bytes():
            names.append(str(path.relative_to(workspace.root)))
    return names


def send_bundle(sender, study, receiver, **options):
    """Bundle a study as sent.zip beside one workspace, and restore it in another."""
    bundle = alphalaw.bundle(study, sender.root.parent / "sent.zip", sender.root)
    return alphalaw.restore(bundle.path, receiver.root, **options)


def read_zip(path):
    """Return the text of each file in a zip file, by name."""
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def write_zip(texts_by_name):
    """Return the bytes of a zip file that holds these files."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in texts_by_name.items():
            archive.writestr(name, text)
    return buffer.getvalue()
