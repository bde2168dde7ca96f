"""`bundle` writes a study to one file for someone else, and `restore` adds such a file to a workspace."""

import logging
from dataclasses import dataclass
from pathlib import Path

from alphalaw.activity import show_activity
from alphalaw.api import publishing
from alphalaw.api.results import Results
from alphalaw.api.study_files import write_study_file
from alphalaw.errors import InputError
from alphalaw.store.bundles import bundle_file
from alphalaw.store.bundles.checking import check_bundle
from alphalaw.store.bundles.merging import BundleMerge
from alphalaw.store.bundles.scrubbing import Scrubber
from alphalaw.store.ledger import batches
from alphalaw.store.ledger.database import Database
from alphalaw.workspace import Folder, Workspace

logger = logging.getLogger("alphalaw")


@dataclass(frozen=True)
class Bundle:
    """What `bundle` wrote."""

    path: Path
    """The zip file."""
    n_trials: int
    """How many finished trials, or imported revisions, it holds."""
    n_replies: int
    """How many model replies it holds."""


@dataclass(frozen=True)
class Restored:
    """What `restore` added to the workspace."""

    study: str
    """The study's name in the workspace."""
    n_new_trials: int
    """How many finished trials, or imported revisions, the workspace did not hold before."""
    n_new_replies: int
    """How many model replies the workspace did not hold before."""
    study_file: Path | None
    """The study's settings. Run it with a higher limit or more conditions to extend the study. A log has none."""
    results: Results
    """The study's results."""


def bundle(study: str, output: str | Path, workspace: Folder = None) -> Bundle:
    """Write a study to one zip file, with every reply that it uses. API keys and local paths are taken out.

    The file holds every problem, prompt and reply in full, so only its owner may read it.

    Args:
        study: The study's name.
        output: The file to write. Its name must end in .zip. An earlier bundle of the same study is replaced.
        workspace: The workspace's folder. By default it is $ALPHALAW_WORKSPACE, or else ./alphalaw-workspace.

    Returns:
        The file's path, and how many trials and replies it holds.

    Raises:
        InputError: If there is no such study, or `output` is not a .zip or would overwrite another file.

    Example:
        alphalaw.bundle("pilot", "pilot.zip")
    """
    folder = Workspace.at(workspace)
    path = Path(output).expanduser()
    if path.suffix.lower() != ".zip":
        raise InputError(
            f"Cannot write {path}. A bundle's name must end in .zip, so that alphalaw import recognises it."
        )
    if path.exists() and bundle_file.bundled_study_name(path) != study:
        raise InputError(
            f"{path} exists, and is not a bundle of study '{study}'. Choose another --output, or delete that file."
        )

    with show_activity("Writing the bundle"), Database.open(folder) as ledger, ledger.snapshot():
        scrubber = Scrubber(ledger, study, [folder.root, Path.cwd()])
        counts = bundle_file.write_bundle(ledger, study, scrubber, path)
        if batches.outstanding_batches(ledger, study):
            logger.warning("Study '%s' has an open batch. The bundle lacks that batch's replies.", study)
    _warn_about_unscrubbed_text(scrubber)
    return Bundle(path, counts.n_trials, counts.n_replies)


def _warn_about_unscrubbed_text(scrubber: Scrubber) -> None:
    """Warn about private-looking text that had to stay, because changing a prompt would change the study."""
    for table in sorted(scrubber.tables_naming_folders):
        part = "problems" if table == "problems" else "templates"
        logger.warning(
            "The study's %s name a folder of this machine. The bundle has them unchanged, so check before sharing it.",
            part,
        )
    if scrubber.keeps_key_formats:
        logger.warning(
            "The study's problems or templates hold text that looks like an API key. "
            "It is in the bundle unchanged, so check before sharing it."
        )


def restore(file: str | Path, workspace: Folder = None, *, name: str | None = None) -> Restored:
    """Add a bundle's study to a workspace, and make its tables. No model is called, and no code in the bundle is run.

    If the workspace holds the same study already, only what is new is added.

    Args:
        file: A zip file that `bundle` wrote.
        workspace: The workspace's folder. By default it is $ALPHALAW_WORKSPACE, or else ./alphalaw-workspace.
        name: The name to give the study. By default it keeps its own.

    Returns:
        What was added, the study's results, and a study file that can extend it.

    Raises:
        InputError: If the file is not a sound bundle, or the workspace has a different study of that name.

    Example:
        restored = alphalaw.restore("pilot.zip")
        print(restored.results.summary())
    """
    folder = Workspace.at(workspace)
    path = Path(file).expanduser()
    with show_activity("Checking and storing the bundle"), bundle_file.unpack_bundle(path) as unpacked:
        study = name or unpacked.study
        study_file_text = check_bundle(unpacked, path, study)
        with Database.open(folder, create=True) as ledger, ledger.writing():
            added = BundleMerge(ledger, unpacked, study).run()
    study_file = write_study_file(folder, study, study_file_text) if study_file_text else None
    publishing.publish_results(folder)
    return Restored(study, added.n_trials, added.n_replies, study_file, Results(folder, study))
