"""Sending a study to someone else, taking one in, and deleting one."""

import logging
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from alphalaw.activity import show_activity
from alphalaw.api import publishing
from alphalaw.api.results import Results
from alphalaw.digest import digest
from alphalaw.errors import InputError
from alphalaw.store import prefect_history
from alphalaw.store.bundles import bundle_file
from alphalaw.store.bundles.checking import check_bundle
from alphalaw.store.bundles.merging import BundleMerge
from alphalaw.store.bundles.scrubbing import Scrubber
from alphalaw.store.ledger import batches, deletion
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.deletion import Deletion as Deletion
from alphalaw.store.results.editions import remove_from_kept_editions
from alphalaw.store.results.exports import exports_of, exports_of_unknown_origin
from alphalaw.tabular.columns import join_names
from alphalaw.workspace import Folder, Workspace

log = logging.getLogger("alphalaw")


@dataclass(frozen=True)
class Bundle:
    path: Path
    n_trials: int
    """Finished trials, or imported revisions."""
    n_replies: int


@dataclass(frozen=True)
class Restored:
    study: str
    n_new_trials: int
    """Finished trials or imported revisions that the workspace did not hold yet."""
    n_new_replies: int
    study_file: Path | None
    """Run it, with a higher limit or more conditions, to extend the study. An imported log has none."""
    results: Results


def bundle(study: str, output: str | Path, workspace: Folder = None) -> Bundle:
    """Write a study to one zip file, with every reply that it uses, and with no key and no local path.

    The file holds every problem, prompt and reply in full, so only its owner can read it.
    """
    place, path = Workspace.at(workspace), Path(output).expanduser()
    if path.suffix.lower() != ".zip":
        raise InputError(f"{path}: a bundle's name must end in .zip, by which alphalaw import knows it")
    if path.exists() and bundle_file.bundled_study_name(path) != study:
        raise InputError(f"{path} exists, and is no bundle of study '{study}'; choose another --output, or delete it")
    with show_activity("Writing the bundle"), Database.open(place) as ledger, ledger.snapshot():
        scrubber = Scrubber(ledger, study, [place.root, Path.cwd()])
        counts = bundle_file.write_bundle(ledger, study, scrubber, path)
        if batches.outstanding_batches(ledger, study):
            log.warning("study '%s' has an open batch, whose replies are not in the bundle", study)
    for table in sorted(scrubber.tables_naming_folders):
        what = "problems" if table == "problems" else "templates"
        log.warning("the study's %s name a folder of this machine; they are in the bundle as they were written", what)
    if scrubber.keeps_key_formats:
        log.warning("the study's problems or templates hold text in the format of a key; it is in the bundle unchanged")
    return Bundle(path, counts.n_trials, counts.n_replies)


def restore(file: str | Path, workspace: Folder = None, *, name: str | None = None) -> Restored:
    """Add a bundle's study to a workspace, and make its tables. It buys nothing, and runs nothing from the bundle.

    If the workspace holds the same study already, what is new is added to it. `name` gives it another name.
    """
    place, path = Workspace.at(workspace), Path(file).expanduser()
    with show_activity("Checking and storing the bundle"), bundle_file.unpack_bundle(path) as unpacked:
        study = name or unpacked.study
        text = check_bundle(unpacked, path, study)
        with Database.open(place, create=True) as ledger, ledger.writing():
            gained = BundleMerge(ledger, unpacked, study).run()
    written = _write_study_file(place, study, text) if text else None
    publishing.publish_results(place)
    return Restored(study, gained.n_trials, gained.n_replies, written, Results(place, study))


def delete(study: str, workspace: Folder = None, *, drop_replies: bool = False) -> Deletion:
    """Remove a study from the ledger, the tables, the reports and export/, without asking.

    Its replies are kept, so that measuring the same again is free. `drop_replies` drops those that no other study uses,
    and with them the study's runs in Prefect's history and a bundle's study file.
    """
    place = Workspace.at(workspace)
    with Database.open(place) as ledger:
        with ledger.writing():
            done = deletion.delete_study(ledger, study, drop_replies=drop_replies)
        for file in files_of(study, place, drop_replies=drop_replies):
            file.unlink(missing_ok=True)
        # A page's draft is left behind if its writer was killed.
        for draft in [] if ledger.is_in_use() else place.root.glob(".report*.html.*"):
            draft.unlink(missing_ok=True)
        deletion.clear_leftovers(ledger)
    if drop_replies:
        prefect_history.delete_runs(place, study)
    publishing.publish_results(place)
    remove_from_kept_editions(place, study, done.created_at, done.dropped_call_ids)
    if unknown := exports_of_unknown_origin(place):
        names = join_names(file.name for file in unknown)
        log.warning("these files in %s stay, since they do not say which study they are of: %s", place.exports, names)
    return done.summary


def files_of(study: str, workspace: Workspace, *, drop_replies: bool) -> list[Path]:
    """Return the files that deleting a study removes. report.html is not among them, since it is written again."""
    files = [
        workspace.report_file(study),
        workspace.report_file(study, conversations=False),
        workspace.report_file(conversations=False),
        *exports_of(workspace, study),
    ]
    if drop_replies:
        written = workspace.studies.glob(f"{_file_stem(study)}*.yaml")
        files += [file for file in written if _study_named_in(file) == study]
    return [file for file in files if file.exists()]


def _study_named_in(file: Path) -> object:
    with suppress(OSError, ValueError, YAMLError, AttributeError):
        return YAML(typ="safe").load(file).get("name")
    return None


def _file_stem(study: str) -> str:
    return re.sub(r"[^\w@-]+", "_", study)[:50]


def _write_study_file(workspace: Workspace, study: str, text: str) -> Path:
    """A file that is there already may have been edited, so it stays, and a newer one is written beside it."""
    stem = _file_stem(study)
    path = workspace.studies / f"{stem}.yaml"
    if path.exists() and path.read_bytes() != text.encode():
        path = path.with_stem(f"{stem}-{digest(text)[:6]}")
    if not path.exists():
        workspace.studies.mkdir(exist_ok=True)
        path.touch(0o600)
        path.write_text(text, encoding="utf-8")
    return path
