"""A study that is measured afresh becomes a series of dated studies."""

from datetime import UTC, datetime

from alphalaw.ledger.database import Database
from alphalaw.study.binding import default_name
from alphalaw.study.settings import Study


def dated(study: Study, ledger: Database, run_id: str) -> tuple[Study, str]:
    """This flow run's own study, and the series' name. A retry has the same id, and so finds its own replies."""
    series, suffix = study.name or default_name(study), run_id[-8:]
    earlier = (name for (name,) in ledger.run("select study from studies where series = ?", series))
    name = next((name for name in earlier if name.endswith(suffix)), None)
    name = name or f"{series[:170]}@{datetime.now(UTC):%Y-%m-%dT%H:%M}Z-{suffix}"
    return study.model_copy(update={"name": name, "replicate": study.replicate + run_id}), series
