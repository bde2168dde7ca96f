"""Deciding where a local model runs, in which precision, and how many calls it takes at once.

The route asks for the precision and the number of calls, and `engine` asks for the placement. torch is imported inside
the functions, so that a study which only calls providers' APIs never loads it.
"""

from functools import cache

from alphalaw.errors import InputError
from alphalaw.models.local.weights import ModelWeights

DeviceGroup = tuple[str, ...]
"""The devices that hold one copy of a model: a single device, or several GPUs over which its layers are spread."""

CALLS_PER_GPU = 512
CALLS_WITHOUT_GPU = 64
WEIGHTS_SHARE = 0.85
"""The largest share of a GPU's free memory that weights may take. Batches need the remainder."""


def find_devices(setting: str | None) -> tuple[str, ...]:
    """Return the devices that a model's `device` setting names, or by default the best that the machine has.

    Raises:
        InputError: If the setting names a device that PyTorch cannot use.
    """
    import torch

    gpus = tuple(f"cuda:{index}" for index in range(torch.cuda.device_count()))
    available = (*gpus, "mps", "cpu") if torch.mps.is_available() else (*gpus, "cpu")
    if setting is None:
        return gpus or available[:1]
    if setting == "cuda" and gpus:
        return gpus
    devices = tuple(dict.fromkeys(name.strip() for name in setting.split(",")))
    for device in devices:
        if device not in available:
            raise InputError(f"PyTorch cannot use the device '{device}' here; choose from {', '.join(available)}")
    return devices


def is_cuda(device: str) -> bool:
    """Return whether a device is an NVIDIA GPU."""
    return device.startswith("cuda")


def default_dtype(devices: tuple[str, ...]) -> str:
    """Return bfloat16 where the hardware has it, and otherwise float32, since emulated bfloat16 is slower."""
    import torch

    if is_cuda(devices[0]):
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bfloat16 = cpu_has_bfloat16()
    return "bfloat16" if has_bfloat16 else "float32"


def cpu_has_bfloat16() -> bool:
    """Return whether the CPU has instructions for bfloat16."""
    import torch

    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def default_concurrency(devices: tuple[str, ...]) -> int:
    """Return how many calls must be in flight to keep the batches on these devices full."""
    return CALLS_PER_GPU * len(devices) if is_cuda(devices[0]) else CALLS_WITHOUT_GPU


@cache
def place_copies(weights: ModelWeights, devices: tuple[str, ...]) -> tuple[DeviceGroup, ...]:
    """Return where the copies of a model go: one on each GPU that can hold it, or else one spread over them all.

    Raises:
        InputError: If the model does not fit on all of the GPUs together.
    """
    if len(devices) == 1:
        return (devices,)
    size = count_weight_bytes(weights.base or weights)
    usable_bytes = {device: WEIGHTS_SHARE * free_bytes_at_start(device) for device in devices}
    copies = tuple((device,) for device in devices if size <= usable_bytes[device])
    if copies:
        return copies
    if size > sum(usable_bytes.values()):
        raise InputError(
            f"its weights take {size / 1e9:.0f} GB, and the GPUs have room for {sum(usable_bytes.values()) / 1e9:.0f} "
            "GB; free some memory, or run a quantised version as vllm/ID"
        )
    return (devices,)


def count_weight_bytes(weights: ModelWeights) -> int:
    """Return how much memory a model's weights need. This reads only its config."""
    import torch
    from transformers import AutoModelForCausalLM

    from alphalaw.models.local.families import read_config

    config = read_config(weights)
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(config, dtype=getattr(torch, weights.dtype))
    return int(model.get_memory_footprint())


@cache
def free_bytes_at_start(device: str) -> int:
    """Return the memory that was free on a GPU at the first call of this function.

    A later reading would be too low, because it leaves out the memory that our own workers hold and can give back.
    """
    return free_bytes(device)


def free_bytes(device: str) -> int:
    """Return how much memory is free on a device now."""
    import psutil
    import torch

    if not is_cuda(device):
        return int(psutil.virtual_memory().available)
    torch.cuda.empty_cache()
    free, _total = torch.cuda.mem_get_info(device)
    return int(free)
