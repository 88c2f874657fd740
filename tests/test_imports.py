"""Imports point one way, and `runtime` keeps to what remote code can follow."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "hf_icd"
# A folder imports only from its own modules and from folders of a lower layer.
LAYERS = {"runtime": 0, "data": 1, "metrics": 1, "export": 2, "training": 3, "bulk": 4, "app": 5, "cli": 6}


def imports(folder):
    for path in sorted((PACKAGE / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path.name, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield path.name, "." * node.level + (node.module or "")


def test_every_folder_has_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("folder", [folder for folder in LAYERS if folder != "cli"])
def test_imports_point_down(folder):
    allowed = {folder} | {other for other, layer in LAYERS.items() if layer < LAYERS[folder]}
    own = [(file, module.split(".")) for file, module in imports(folder) if module.startswith("hf_icd.")]
    assert [(file, parts) for file, parts in own if parts[1] not in allowed] == []


def test_runtime_imports_only_siblings_by_name():
    siblings = {f".{path.stem}" for path in (PACKAGE / "runtime").glob("*.py")}
    assert {module for _, module in imports("runtime") if module.startswith((".", "hf_icd"))} <= siblings
