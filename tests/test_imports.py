"""Imports point one way, and `runtime` keeps to what remote code can follow."""

import ast
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "hf_icd"
# A folder imports only from its own modules and from the folders before it.
LAYERS = {
    "": [
        "runtime",
        "data",
        "metrics",
        "export",
        "builtin",
        "evaluation",
        "bulk",
        "training",
        "paper",
        "auditing",
        "app",
        "cli",
        "aliases",
    ],
    "data": ["files", "notes", "catalogs", "corpora"],
}
TREES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in sorted(PACKAGE.rglob("*.py"))
}


def imports(module):
    """Give the package's modules that one of them imports, wherever in the file."""
    names = set()
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            names |= {name if (name := f"{source}.{alias.name}") in TREES else source for alias in node.names}
    return {name for name in names if name.startswith("hf_icd.")}


def below(*folder):
    prefix = ".".join(filter(None, ["hf_icd", *folder])) + "."
    return [module for module in TREES if module.startswith(prefix)]


@pytest.mark.parametrize("parent", LAYERS)
def test_imports_point_down(parent):
    layers = LAYERS[parent]
    assert {path.parent.name for path in (PACKAGE / parent).glob("*/__init__.py")} == set(layers)
    for index, folder in enumerate(layers):
        above = {module for other in layers[index + 1 :] for module in below(parent, other)}
        assert [(module, name) for module in below(parent, folder) for name in imports(module) & above] == []


def test_no_module_imports_itself_by_any_path_or_uses_an_old_name():
    order = TopologicalSorter({module: imports(module) for module in TREES}).static_order()
    assert set(order) == TREES.keys()


@pytest.mark.parametrize("folder", ["text", "terminology", "guidelines", "hub"])
def test_the_lower_parts_of_runtime_know_no_model(folder):
    models = {*below("runtime", "models"), "hf_icd.runtime.core.modeling", "hf_icd.runtime.pipeline"}
    assert {name for module in below("runtime", folder) for name in imports(module)} & models == set()


def test_runtime_imports_only_names_of_its_modules_and_these_stay_apart_when_flat():
    for module in below("runtime"):
        own = [node for node in ast.walk(TREES[module]) if isinstance(node, ast.Import | ast.ImportFrom)]
        own = [node for node in own if "hf_icd" in ast.unparse(node) or getattr(node, "level", 0)]
        assert [ast.unparse(node) for node in own if getattr(node, "module", None) not in below("runtime")] == []
    assert len({module.replace(".", "_") for module in below("runtime")}) == len(below("runtime"))


def test_coding_a_note_never_imports_training(tmp_path):
    """The cache is empty, so this covers building the built-in coder too."""
    program = (
        "import os, sys; os.environ['HF_ICD_CACHE'] = sys.argv[1]\n"
        "from hf_icd.cli.main import main\n"
        "main(['predict', '--text', 'Gout.', '--format', 'codiesp'])\n"
        "print([name for name in sys.modules if name.startswith('hf_icd.training')])"
    )
    output = subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True)
    assert output.splitlines() == ["text\tm10.9", "[]"]


def test_a_class_name_means_one_thing():
    names = Counter(node.name for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    # The API's schema of that name describes the pipeline's record of that name.
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == ["Evidence"]
