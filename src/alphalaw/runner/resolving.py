"""Choosing how a study is resolved into cells and problems. Every run and every plan calls `resolve_study`."""

from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.store.ledger.database import Database
from alphalaw.study.settings import Study


def resolve_study(study: Study, ledger: Database | None) -> ResolvedStudy:
    """Return a study with the problems that it is to run: those of its datasets, its transcripts or its scan.

    Raises:
        InputError: The study cannot be run as it is given.
    """
    # The readers of logs are slow to import, and most studies do not need them.
    if study.scan:
        from alphalaw.runner.transcripts.scan import ResolvedScan

        return ResolvedScan(study, ledger)
    if study.replay:
        from alphalaw.runner.transcripts.replay import ResolvedReplay, with_scans_labeller

        return ResolvedReplay(with_scans_labeller(study, ledger), ledger)
    return ResolvedStudy(study, ledger)
