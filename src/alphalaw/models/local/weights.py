"""Finding a local model and identifying its version, without loading it.

The route calls `find_weights` once for each model. The version that it finds is part of every call key, so replies from
different weights are never mixed.
"""

import hashlib
import json
import platform
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from alphalaw.datasets.hub import describe_refusal
from alphalaw.digest import digest
from alphalaw.errors import InputError
from alphalaw.offline import switch_off_telemetry

MODEL_CONFIG = "config.json"
ADAPTER_CONFIG = "adapter_config.json"
HASHED_SUFFIXES = (".safetensors", ".bin", ".json", ".jinja", ".model")
"""The files in a model's folder that can change its replies."""


@dataclass(frozen=True)
class ModelWeights:
    """One exact version of a model or of an adapter."""

    source: str
    """A Hugging Face id or a folder."""
    revision: str
    """The hub's commit, or a hash of the folder's files. Either changes if the chat template does."""
    dtype: str
    """The precision in which the model runs, such as `bfloat16`."""
    base: "ModelWeights | None" = None
    """For an adapter, the model that it adapts."""

    @property
    def version(self) -> str:
        """The text that identifies these weights in call keys and in a study's locked settings."""
        if self.base:
            return f"{self.revision} on {self.base.revision}"
        return self.revision

    @property
    def hub_revision(self) -> str | None:
        """The `revision` argument for transformers, which is None for a folder."""
        return None if Path(self.source).is_dir() else self.revision

    def has_file(self, filename: str) -> bool:
        """Return whether the folder or the hub's repository holds this file."""
        return _find_file(self.source, self.hub_revision, filename) is not None

    def as_json(self) -> dict[str, str]:
        """Return the form in which the ledger stores these weights with each request."""
        return {"source": self.source, "revision": self.version, "dtype": self.dtype}


def require_local_extra(name: str) -> None:
    """Raise InputError if the libraries that run the model `local/NAME` are not installed."""
    if all(find_spec(library) for library in ("torch", "transformers", "llguidance")):
        return
    if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        raise InputError(
            f"local/{name} needs PyTorch, which has no current build for Intel Macs. Use a hosted model, or "
            "serve this one with llama.cpp or Ollama. On Apple silicon, install alphalaw with an arm64 Python"
        )
    raise InputError(f"local/{name} needs the local extra: pip install '.[local]' in alphalaw's folder")


@cache
def find_weights(name: str, dtype: str) -> ModelWeights:
    """Return the exact weights that a name stands for today.

    Args:
        name: A folder, a Hugging Face id, or `ID@REVISION` with a branch, a tag or a commit. It may name a whole model
            or a LoRA adapter.
        dtype: The precision in which the model is to run.

    Raises:
        InputError: If there is no such model, or the hub does not deliver it.
    """
    source, revision = split_revision(name)
    adapter_config = _find_file(source, revision, ADAPTER_CONFIG)
    config = adapter_config or _find_file(source, revision, MODEL_CONFIG)
    if config is None:
        raise InputError(_describe_missing_config(source))
    base = _find_base(name, adapter_config, dtype) if adapter_config else None
    return ModelWeights(source, _identify(source, config), dtype, base)


def find_version(name: str) -> str:
    """Return the hub's commit, or the hash of a folder, for the whole model that `vllm/NAME` serves."""
    source, revision = split_revision(name)
    config = _find_file(source, revision, MODEL_CONFIG)
    if config is None:
        raise InputError(_describe_missing_config(source))
    return _identify(source, config)


def split_revision(name: str) -> tuple[str, str | None]:
    """Return the folder or id in a model's name, and the revision after its `@` if there is one."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return str(folder), None
    source, separator, revision = name.partition("@")
    if separator and Path(source).expanduser().is_dir():
        raise InputError(f"{source} is a folder, and only a model on the hub has revisions; remove '@{revision}'")
    if separator and not revision:
        raise InputError(f"{name} names no revision; put a branch, a tag or a commit after the @")
    return source, revision or None


def _find_base(adapter_name: str, adapter_config: Path, dtype: str) -> ModelWeights:
    """Return the model that an adapter was trained on."""
    try:
        settings = json.loads(adapter_config.read_bytes())
        base_name = settings["base_model_name_or_path"] or ""
    except (ValueError, LookupError, TypeError):
        base_name = ""
    if not base_name:
        raise InputError(f"the {ADAPTER_CONFIG} of {adapter_name} names no base model; set base_model_name_or_path")
    if settings.get("revision") and not Path(base_name).expanduser().is_dir():
        base_name = f"{base_name}@{settings['revision']}"
    try:
        if _find_file(*split_revision(base_name), ADAPTER_CONFIG):
            raise InputError(f"{base_name} is an adapter too; merge it into its own base first")
        return find_weights(base_name, dtype)
    except InputError as error:
        raise InputError(f"cannot use the base model of the adapter {adapter_name}: {error}") from None


def _find_file(source: str, revision: str | None, filename: str) -> Path | None:
    """Return one of a model's files, downloading it if necessary, or None if it cannot be had."""
    if Path(source).is_dir():
        path = Path(source, filename)
        return path if path.is_file() else None

    switch_off_telemetry()
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, GatedRepoError, RevisionNotFoundError

    try:
        return Path(hf_hub_download(source, filename, revision=revision))
    except GatedRepoError:
        raise InputError(f"{source} is gated: accept its terms on the hub, then set HF_TOKEN") from None
    except RevisionNotFoundError:
        raise InputError(f"{source} has no revision '{revision}'; name a branch, a tag or a commit of it") from None
    except Exception as error:  # The hub's client raises errors of several unrelated families.
        refusal = describe_refusal(error)
        if refusal:
            # Without a token, the hub also answers 401 for a name that does not exist.
            raise InputError(f"unknown model {source}, or a private one: it is no folder, and {refusal}") from None
        if isinstance(error, EntryNotFoundError):
            # The client raises this offline too, for a file that is not in its cache.
            return None
        raise InputError(
            f"unknown model {source}: it is not a folder, and the Hugging Face hub "
            f"did not deliver it ({type(error).__name__}); check the name and the connection"
        ) from None


def _describe_missing_config(source: str) -> str:
    if Path(source).is_dir():
        return f"{source} is not a transformers model: it has no {MODEL_CONFIG}"
    return (
        f"unknown model {source}: it is not a folder, and the Hugging Face hub did not deliver its {MODEL_CONFIG}; "
        "check the name, the revision and the connection"
    )


def _identify(source: str, config: Path) -> str:
    """Return a hash of a folder's files, or the commit from which the hub delivered the config file."""
    if not Path(source).is_dir():
        # The hub's cache names each snapshot's folder after its commit.
        return config.parent.name
    hashes = {}
    for path in Path(source).iterdir():
        if path.suffix in HASHED_SUFFIXES:
            with path.open("rb") as file:
                hashes[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digest(hashes)
