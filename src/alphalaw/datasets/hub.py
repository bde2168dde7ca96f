"""The benchmarks that `dataset.load_dataset` downloads by name from the Hugging Face hub."""

from dataclasses import dataclass
from pathlib import Path

from alphalaw.errors import InputError
from alphalaw.offline import switch_off_telemetry


@dataclass(frozen=True)
class HubFile:
    """Where a benchmark is on the hub."""

    repository: str
    """The dataset's repository, as owner/name."""
    file: str
    """The path of the file inside it."""
    revision: str | None
    """The commit to download. None takes the latest, and the study records which one that was."""


BENCHMARKS = {
    "arc-challenge": HubFile(
        "allenai/ai2_arc", "ARC-Challenge/test-00000-of-00001.parquet", "210d026faf9955653af8916fad021475a3f00453"
    ),
    "mmlu-pro": HubFile(
        "TIGER-Lab/MMLU-Pro", "data/test-00000-of-00001.parquet", "b189ec765aa7ed75c8acfea42df31fdae71f97be"
    ),
    "theoremqa": HubFile("TIGER-Lab/TheoremQA", "data/test-00000-of-00001.parquet", None),
    "gpqa-diamond": HubFile("Idavidrein/gpqa", "gpqa_diamond.csv", "90b8e5be2b1d3d2dbfe016cdab47981150600c4a"),
}
DATASET_NAMES = ("starter", "base-rates", *BENCHMARKS)
"""Every dataset that can be given by name."""
REFUSALS = {
    401: "the Hugging Face hub wants a valid token (401). Set HF_TOKEN, or renew it if it has expired",
    403: "the Hugging Face hub denies access (403). Check that HF_TOKEN may read it, and that no proxy blocks the hub",
}


def describe_refusal(error: BaseException | None) -> str | None:
    """Return an explanation for the user if the hub answered 401 or 403, and otherwise None.

    The hub's client raises a 403 as the cause of another error, whose message blames the connection.
    """
    while error is not None:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in REFUSALS:
            return REFUSALS[status]
        error = error.__cause__
    return None


def download_benchmark(name: str) -> tuple[Path, str]:
    """Download one of the `BENCHMARKS` unless it is cached, and return the file's path and its commit.

    Raises:
        InputError: If the benchmark is gated, or the download fails.
    """
    switch_off_telemetry()
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import GatedRepoError

    source = BENCHMARKS[name]
    page = f"https://huggingface.co/datasets/{source.repository}"
    try:
        path = Path(hf_hub_download(source.repository, source.file, repo_type="dataset", revision=source.revision))
    except GatedRepoError:
        raise InputError(f"{name} is gated: accept its terms at {page}, then set HF_TOKEN and run again.") from None
    except Exception as error:  # The hub's client raises errors of several unrelated families.
        cause = describe_refusal(error) or f"the request failed with {type(error).__name__}. Check the connection"
        raise InputError(
            f"alphalaw could not download {name}: {cause}, or fetch {source.file} from {page} and pass its path to "
            "--dataset."
        ) from None
    # The cache keeps the file at snapshots/COMMIT/ followed by its path in the repository.
    snapshot_folder = path.parents[source.file.count("/")]
    return path, snapshot_folder.name
