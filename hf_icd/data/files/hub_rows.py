"""Rows from Python objects and from Hub datasets. A Hub dataset is streamed, so it leaves no copy in a cache."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from hf_icd.data.files.json_rows import mapping_rows
from hf_icd.data.files.rows import Row
from hf_icd.runtime.core.errors import IcdError

_HUB_ID = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::([\w.-]+))?")
_FILE_SUFFIX = re.compile(r"\.(csv|tsv|tab|txt|xlsx?|xlsm|jsonl?|ndjson|parquet|zip|gz|ann)$", re.IGNORECASE)


def open_dataset(name: str) -> Any:
    """Open `owner/name`, `owner/name:config` or a `save_to_disk` folder. Give None if the name is none of these."""
    path = Path(name).expanduser()
    if (path / "dataset_dict.json").is_file() or all((path / f).is_file() for f in ("state.json", "dataset_info.json")):
        from datasets import load_from_disk

        return load_from_disk(str(path))
    found = _HUB_ID.fullmatch(name)
    if not found or path.parent.exists() or _FILE_SUFFIX.search(name):
        return None  # A mistyped local path is not sent to the Hub as a name.
    from datasets import load_dataset

    try:
        return load_dataset(found[1], found[2], streaming=True)
    except Exception as error:  # The Hub's client, its HTTP library and `datasets` each have their own.
        raise IcdError(
            f"There is no file or folder {name}, and the Hub did not give a dataset of that name "
            f"({type(error).__name__}): check the name, connection and token, or give {found[1]}:CONFIG."
        ) from error


def has_splits(data: Any) -> bool:
    return isinstance(data, Mapping) and bool(data) and all(hasattr(part, "features") for part in data.values())


def dataset_rows(data: Any, name: str, splits: Sequence[str] = ()) -> Iterator[Row]:
    """Read a `Dataset`, the named splits of a `DatasetDict` (or its only one), a data frame, or any records."""
    if has_splits(data):
        if not set(splits) <= set(data) or (not splits and len(data) > 1):
            asked = f"no split {', '.join(sorted(set(splits) - set(data)))}" if splits else "several splits"
            raise IcdError(f"{name} has {asked}: choose from {', '.join(map(str, data))}.")
        for split in splits or data:
            yield from dataset_rows(data[split], f"{name}, split {split}")
    elif hasattr(data, "iloc"):
        yield from mapping_rows(data.astype(object).where(data.notna(), None).to_dict("records"), name)
    else:
        yield from mapping_rows(_with_label_names(data), name)


def _with_label_names(data: Any) -> Iterator[Any]:
    """A `ClassLabel` column holds numbers that stand for its codes."""
    features = {key: getattr(kind, "feature", kind) for key, kind in (getattr(data, "features", None) or {}).items()}
    classes = {key: kind for key, kind in features.items() if hasattr(kind, "int2str")}
    for item in data.with_format(None) if features else data:
        for key, kind in classes.items():
            numbers = item[key] if isinstance(item[key], list) else [item[key]]
            item[key] = [kind.int2str(number) for number in numbers if number is not None and number >= 0]
        yield item
