"""Opening a model by folder or Hub id, with a clear error where that fails."""

import os
import re
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers.utils import CONFIG_NAME

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.modeling import IcdPreTrainedModel
from hf_icd.runtime.core.placement import checked_device, checked_dtype, in_dtype, mapped_device, own_device
from hf_icd.runtime.core.registry import MODEL_CLASSES, register
from hf_icd.runtime.hub.checkpoint import HUB_ARGUMENTS
from hf_icd.runtime.hub.scratch import scratch_folder
from hf_icd.runtime.pipeline import IcdCodingPipeline

ModelLike = str | os.PathLike | IcdPreTrainedModel

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def load_model(model: ModelLike, **hub_arguments: Any) -> IcdPreTrainedModel:
    """Load a model with the installed code. A checkpoint's own code is never run."""
    if not isinstance(model, str | os.PathLike):
        return model
    register()
    name, path = os.fspath(model), Path(model).expanduser()
    if path.is_dir():
        name = str(path)
        if not (path / hub_arguments.get("subfolder", "") / CONFIG_NAME).is_file():
            raise IcdError(f"{name} holds no model ({CONFIG_NAME} is missing): give the --output of `hf-icd train`.")
    elif path.exists() or not _HUB_ID.fullmatch(name) or path.parent.is_dir():
        # A mistyped local path is not sent to the Hub as a name.
        raise IcdError(f"There is no model folder {name}: give the --output of `hf-icd train`, or a Hub id.")
    try:
        config = IcdPreTrainedModel.stored_config(name, hub_arguments)
    except OSError as error:
        raise IcdError(
            f"There is no model folder {name}, and the Hub did not give a model of that name: check the name, "
            "your connection and, for a private model, your token."
        ) from error
    except ValueError as error:
        raise IcdError(f"{name} has a damaged {CONFIG_NAME}: copy or train the model again.") from error
    classes = {model_class.config_class.model_type: model_class for model_class in MODEL_CLASSES}
    if config.get("model_type") not in classes:
        raise IcdError(f"{name} is not a kind of model that this hf_icd knows: check the name, or upgrade hf_icd.")
    try:
        return classes[config["model_type"]].from_pretrained(name, **hub_arguments)
    except IcdError:
        raise
    except (OSError, EOFError, TypeError, ValueError, SafetensorError) as error:
        cause = str(error).partition("\n")[0]
        raise IcdError(f"The model {name} is incomplete or damaged ({cause}): copy or train it again.") from error


def with_installed_classes(model: Any) -> IcdPreTrainedModel:
    """Give a model whose insides this package knows. One that runs a checkpoint's own code is copied through a save."""
    if isinstance(model, IcdPreTrainedModel) or not hasattr(model, "score_notes"):
        return model
    with scratch_folder() as folder:
        model.save_pretrained(folder)
        copy = load_model(folder).to(model.device)
    copy.hub_id, copy.config.name_or_path = model.hub_id, model.config.name_or_path
    return copy


def load_pipeline(model: ModelLike, **arguments: Any) -> IcdCodingPipeline:
    """Give the `icd-coding` pipeline over a model. `arguments` are those of the Hub and of the pipeline."""
    device = _chosen_device(arguments.pop("device", None), arguments.pop("device_map", None))
    older_name = arguments.pop("torch_dtype", None)
    dtype = checked_dtype(arguments.pop("dtype", None)) or checked_dtype(older_name)
    hub_arguments = {key: value for key in HUB_ARGUMENTS if (value := arguments.pop(key, None)) is not None}
    loaded = load_model(model, **hub_arguments, **({"dtype": dtype} if dtype else {}))
    if hasattr(loaded, "score_notes"):  # The pipeline refuses anything else.
        loaded = in_dtype(loaded, dtype)
        if device is None:
            device = own_device() if loaded.device.type == "cpu" else loaded.device
        if isinstance(device, torch.device):
            loaded.to(device)  # In a process group, the pipeline would leave it where it is.
    return IcdCodingPipeline(loaded, device=device, **arguments)


def _chosen_device(device: Any, device_map: Any) -> Any:
    if device_map is None:
        return checked_device(device) if isinstance(device, str | torch.device) else device
    if device is not None:
        raise IcdError("Both device and device_map are given: leave one out.")
    return mapped_device(device_map)
