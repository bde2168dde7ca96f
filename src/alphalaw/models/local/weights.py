"""Finding a local model, and what identifies it, without loading it."""

import hashlib
import platform
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from alphalaw.datasets.hub import describe_refusal
from alphalaw.digest import digest
from alphalaw.errors import InputError
from alphalaw.offline import switch_off_telemetry

SHAPING_FILES = (".safetensors", ".bin", ".json", ".jinja", ".model")


@dataclass(frozen=True)
class ModelWeights:
    source: str
    """A Hugging Face id or a folder."""
    revision: str
    """The hub's commit or a hash of the folder's files. Both cover the chat template."""
    dtype: str


@cache
def find_weights(source: str, dtype: str | None) -> ModelWeights:
    if not all(map(find_spec, ("torch", "transformers", "llguidance"))):
        if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
            raise InputError(
                f"local/{source} needs PyTorch, which has no current build for Intel Macs. Use a hosted model, or "
                "serve this one with llama.cpp or Ollama. On Apple silicon, install alphalaw with an arm64 Python"
            )
        raise InputError(f"local/{source} needs the local extra: pip install '.[local]' in alphalaw's folder")
    folder = Path(source).expanduser()
    if folder.is_dir():
        return ModelWeights(str(folder), _fingerprint(folder), dtype or _best_dtype())
    switch_off_telemetry()
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import GatedRepoError

    try:
        revision = Path(hf_hub_download(source, "config.json")).parent.name
    except GatedRepoError:
        raise InputError(f"local/{source} is gated: accept its terms on the hub, then set HF_TOKEN") from None
    except Exception as error:  # The hub's client raises errors of several unrelated families.
        if refusal := describe_refusal(error):
            # Without a token, the hub also answers 401 for a name that does not exist.
            raise InputError(
                f"unknown model local/{source}, or a private one: it is no folder, and {refusal}"
            ) from None
        raise InputError(
            f"unknown model local/{source}: it is not a folder, and the Hugging Face hub "
            f"did not deliver it ({type(error).__name__}); check the name and the connection"
        ) from None
    return ModelWeights(source, revision, dtype or _best_dtype())


def _fingerprint(folder: Path) -> str:
    if not (folder / "config.json").is_file():
        raise InputError(f"{folder} is not a transformers model: it has no config.json")
    hashes = {}
    for path in folder.iterdir():
        if path.suffix in SHAPING_FILES:
            with path.open("rb") as file:
                hashes[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digest(hashes)


def _best_dtype() -> str:
    """Without hardware support, bfloat16 is emulated and slower than float32."""
    import torch

    if torch.cuda.is_available():
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float32"
    return "bfloat16" if torch.cpu.get_capabilities().get("avx512_bf16") else "float32"
