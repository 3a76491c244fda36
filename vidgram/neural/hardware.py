"""Choosing the device and the type of the large matrix products."""

import ctypes
import os
import platform
from dataclasses import dataclass
from pathlib import Path

import torch

from vidgram.base.errors import InputError


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str
    """`float32` or `bfloat16`: the type of the large products. Weights and charts stay in float32."""

    @property
    def products(self) -> torch.dtype:
        return getattr(torch, self.precision)

    def autocast(self) -> torch.autocast:
        # A cache of cast weights would outlive a captured CUDA graph's replays.
        enabled = self.precision == "bfloat16"
        return torch.autocast(self.device.type, torch.bfloat16, enabled=enabled, cache_enabled=False)

    def describe(self) -> dict[str, str | int]:
        on_gpu = self.device.type == "cuda"
        return {
            "device": self.device.type,
            "processor": torch.cuda.get_device_name(self.device) if on_gpu else _processor_name(),
            "threads": torch.get_num_threads(),
            "precision": self.precision,
        }


def choose(device: str = "auto", precision: str = "auto") -> Hardware:
    """The named device and precision, with `auto` read off the machine."""
    if device == "auto":
        # A scheduler that grants a GPU sets this variable. Falling back to the CPU would waste the allocation.
        granted = os.environ.get("CUDA_VISIBLE_DEVICES", "") not in ("", "-1", "NoDevFiles")
        device = "cuda" if granted or torch.cuda.is_available() else "cpu"
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError(
            f"This job was given a GPU, but torch {torch.__version__} cannot use it. "
            "Install a CUDA build of torch, or set the device to cpu."
        )
    if precision == "auto":
        precision = "bfloat16" if has_native_bfloat16(device) else "float32"
    return Hardware(torch.device(device), precision)


def has_native_bfloat16(device: str) -> bool:
    """Emulated bfloat16 products are about a hundred times slower than float32 ones."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def tune_process() -> None:
    """Two process-wide settings that a training step on a CPU gains from. Call before any other torch work."""
    # Scaled probabilities underflow all the time, and denormal arithmetic is very slow.
    torch.set_flush_denormal(True)
    if platform.libc_ver()[0] == "glibc":
        # Keep freed tensors in the heap: pages fresh from the kernel cost a fault each, in every step.
        trim_threshold, mmap_max = -1, -4
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 2**31 - 1)
        mallopt(mmap_max, 0)


def _processor_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())
