"""The benchmarks that are fetched by name from the Hugging Face hub."""

from dataclasses import dataclass
from pathlib import Path

from alphalaw.errors import InputError
from alphalaw.offline import switch_off_telemetry


@dataclass(frozen=True)
class HubFile:
    repository: str
    file: str
    revision: str | None
    """None where no revision is known; the one that the hub resolves is recorded."""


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
REFUSALS = {
    401: "the Hugging Face hub wants a valid token (401). Set HF_TOKEN, or renew it if it has expired",
    403: "the Hugging Face hub denies access (403). Check that HF_TOKEN may read it, and that no proxy blocks the hub",
}


def describe_refusal(error: BaseException | None) -> str | None:
    """Return what it means and what to do, if the hub answered 401 or 403.

    Its client raises a 403 as the cause of another error, whose message blames the connection.
    """
    while error is not None:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in REFUSALS:
            return REFUSALS[status]
        error = error.__cause__
    return None


def download(name: str) -> tuple[Path, str]:
    """The benchmark's file in the hub's cache, and its revision."""
    switch_off_telemetry()
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import GatedRepoError

    wanted = BENCHMARKS[name]
    page = f"https://huggingface.co/datasets/{wanted.repository}"
    try:
        path = Path(hf_hub_download(wanted.repository, wanted.file, repo_type="dataset", revision=wanted.revision))
    except GatedRepoError:
        raise InputError(f"{name} is gated: accept its terms at {page}, then set HF_TOKEN and run again") from None
    except Exception as error:  # The hub's client raises errors of several unrelated families.
        cause = describe_refusal(error) or f"{type(error).__name__}. Check the connection"
        raise InputError(
            f"could not download {name}: {cause}, or fetch {wanted.file} from {page} and pass its path to --dataset"
        ) from None
    return path, path.parents[wanted.file.count("/")].name
