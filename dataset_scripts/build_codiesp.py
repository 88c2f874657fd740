"""Turn CodiEsp into a dataset that plain `load_dataset` reads, and optionally push it to the Hub.

python dataset_scripts/build_codiesp.py FOLDER [--push OWNER/NAME] [--public]
"""

import argparse
import hashlib
import tempfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import jinja2
import pyarrow as pa
import yaml
from pyarrow import parquet

from hf_icd.data.corpora import codiesp
from hf_icd.data.corpora.codiesp_builder import CodiEsp
from hf_icd.data.notes.schema import FEATURES
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.hub.cards import CARD_FILE, as_generated, merge_cards
from hf_icd.runtime.hub.manifest import read_text
from hf_icd.runtime.hub.repository import Repository
from hf_icd.runtime.terminology.systems import TASK_SYSTEMS

METADATA = {
    "pretty_name": "CodiEsp",
    "license": "cc-by-4.0",
    "language": list(codiesp.TEXT_FOLDERS),
    "task_categories": ["text-classification"],
    "task_ids": ["multi-label-classification"],
    "tags": ["icd-coding", "medical"],
}


def build(folder: Path) -> list[str]:
    """Write the Parquet files and the card, and give the former's names. Edits to an earlier card are kept."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".building-", dir=folder) as name:
        staging = Path(name)
        configs = [_write_config(staging, *subset) for subset in product(TASK_SYSTEMS, codiesp.TEXT_FOLDERS)]
        sizes = {f["split"]: parquet.read_metadata(staging / f["path"]).num_rows for f in configs[0]["data_files"]}
        card = merge_cards(_render_card(folder, configs, sizes), read_text(folder / CARD_FILE))
        (staging / CARD_FILE).write_text(card or "", encoding="utf-8")
        names = sorted({file["path"] for config in configs for file in config["data_files"]})
        for file in (*names, CARD_FILE):
            (folder / file).parent.mkdir(exist_ok=True)
            (staging / file).replace(folder / file)
    return names


def push(folder: Path, names: Sequence[str], repo_id: str, private: bool = True) -> str:
    """Upload the named files and the card, and give the commit's address."""
    repository = Repository(repo_id, private, repo_type="dataset")
    files: dict[str, Path | bytes] = {name: folder / name for name in names}
    files[CARD_FILE] = (repository.merged_card(read_text(folder / CARD_FILE)) or "").encode()
    return repository.commit(files, "Upload CodiEsp").commit_url


def _write_config(folder: Path, task: str, language: str) -> dict[str, Any]:
    name, digest, files = f"{task}_{language}", hashlib.sha256(), []
    for split in codiesp.SPLIT_FOLDERS:
        # The background notes have no codes, so the tasks share them.
        file = f"background/{language}.parquet" if split == "background" else f"{name}/{split}.parquet"
        if not (folder / file).exists():
            table = pa.Table.from_pylist(list(codiesp.read_split(split, task, language)), FEATURES.arrow_schema)
            (folder / file).parent.mkdir(exist_ok=True)
            parquet.write_table(table, folder / file)
        digest.update((folder / file).read_bytes())
        files.append({"split": split, "path": file})
    # The `datasets` cache is blind to a folder's content, but not to a config's description.
    config = {"config_name": name, "description": f"Content {digest.hexdigest()[:16]}", "data_files": files}
    return config | ({"default": True} if name == CodiEsp.DEFAULT_CONFIG_NAME else {})


def _render_card(folder: Path, configs: list[dict[str, Any]], sizes: dict[str, int]) -> str:
    source = Path(__file__).with_name("codiesp_card.md.jinja").read_text(encoding="utf-8")
    text = jinja2.Template(source, trim_blocks=True, undefined=jinja2.StrictUndefined).render(
        metadata=yaml.safe_dump(METADATA | {"configs": configs}, sort_keys=False).strip(),
        configs=[f"`{config['config_name']}`" for config in configs],
        folder=folder.resolve().name,
        sizes=sizes,
        credit=codiesp.CREDIT,
    )
    return as_generated(text)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Turn CodiEsp into a Hub-ready dataset.")
    parser.add_argument("folder", type=Path, help="where to write it")
    parser.add_argument("--push", metavar="OWNER/NAME", help="upload it to this repository, which is private")
    parser.add_argument("--public", action="store_true", help="make the repository public")
    options = parser.parse_args(arguments)
    if options.public and not options.push:
        parser.error("--public needs --push OWNER/NAME")
    try:
        names = build(options.folder)
        print(push(options.folder, names, options.push, not options.public) if options.push else options.folder)
    except (IcdError, OSError) as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
