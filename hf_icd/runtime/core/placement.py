"""Where a model's weights lie, and in which type. A model is never split: its parts read each other's weights."""

import copy
import os
import warnings
from typing import Any

import torch
from torch import nn

from hf_icd.runtime.core.errors import IcdError, IcdWarning

_STRATEGIES = ("auto", "balanced", "balanced_low_0", "sequential")
_DTYPES = (torch.float32, torch.bfloat16, torch.float16, torch.float64)


def own_device() -> torch.device:
    """Give this process's accelerator, if there is any. Each rank of `torchrun` has its own."""
    kind = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    if kind is None:
        return torch.device("cpu")
    return torch.device(kind.type, max(int(os.environ.get("LOCAL_RANK", "0")), 0) % torch.accelerator.device_count())


def checked_device(device: Any) -> torch.device:
    """Give the device of a name or a number. A kind of accelerator without a number means this process's."""
    try:
        found = torch.device(device)
        if found.index is None and found.type == own_device().type:
            return own_device()
        torch.empty(0, device=found)
    except (RuntimeError, AssertionError, ImportError, TypeError):
        raise IcdError(f"There is no device {str(device)!r} here: use cpu, or a GPU such as cuda:0.") from None
    return found


def mapped_device(device_map: Any) -> torch.device:
    """Give the one device that a `device_map` stands for."""
    if device_map in _STRATEGIES:
        return own_device()
    named = list(device_map.values()) if isinstance(device_map, dict) else [device_map]
    if "disk" in named or len(devices := set(map(checked_device, named))) != 1:
        raise IcdError('A coder runs on one device: give device_map="auto", or one device such as "cuda:1".')
    return devices.pop()


def checked_dtype(dtype: Any) -> torch.dtype | None:
    """Give the type of a name, or None where the weights are to stay as they were saved."""
    if dtype is None or dtype == "auto":
        return None
    found = getattr(torch, dtype, None) if isinstance(dtype, str) else dtype
    if found not in _DTYPES:
        raise IcdError(f"A coder can't run in the dtype {dtype}: choose float32, bfloat16, float16 or float64.")
    return found


def in_dtype(model: Any, dtype: Any) -> Any:
    """Give a model with weights of this type. Rounding can't be undone, so the given model stays as it is."""
    dtype = checked_dtype(dtype)
    if dtype is None or all(weight.dtype == dtype for weight in model.parameters()):
        return model
    # What `deepcopy` is to take in place of a copy. Buffers keep their type, as they do in `from_pretrained`.
    memo: dict[int, Any] = {id(w): nn.Parameter(w.detach().to(dtype), w.requires_grad) for w in model.parameters()}
    for module in model.modules():
        for name in ("processor", "catalog", "own_terms"):
            if (shared := getattr(module, name, None)) is not None:
                memo[id(shared)] = shared
    model = copy.deepcopy(model, memo)
    for module in model.modules():
        if hasattr(module, "config"):
            module.config.dtype = dtype
    return model


def on_one_device(kwargs: dict[str, Any]) -> dict[str, Any]:
    """Check `from_pretrained`'s dtype, and give its arguments with one device in place of any `device_map`."""
    for key in ("dtype", "torch_dtype"):
        if not isinstance(kwargs.get(key), dict):
            checked_dtype(kwargs.get(key))
    if kwargs.get("device_map") is None:
        return kwargs
    if kwargs.get("max_memory"):
        warnings.warn("max_memory is ignored, since a coder runs on one device: name it in device_map.", IcdWarning, 3)
    return kwargs | {"device_map": mapped_device(kwargs["device_map"])}
