"""Remote code is the runtime's own modules under flat names."""

import ast
import json
from importlib import import_module

import pytest

import hf_icd
from hf_icd.runtime.core.registry import MODEL_CLASSES
from hf_icd.runtime.hub.bundle import flattened


@pytest.mark.parametrize("model_class", MODEL_CLASSES, ids=lambda model_class: model_class.__name__)
def test_it_imports_only_its_siblings_and_none_of_todays_languages(model_class):
    sources = flattened(model_class.__module__.removeprefix("hf_icd.runtime."))
    imports = [
        node for source in sources.values() for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom)
    ]
    assert {node.module for node in imports if node.level} <= sources.keys()
    assert [node.module for node in imports if node.module.startswith("hf_icd")] == []
    assert "pipeline" in sources
    assert "text_packs" not in sources


def test_a_users_subclass_saves_its_own_file(tmp_path, monkeypatch):
    (tmp_path / "our_coder.py").write_text("import hf_icd\n\nclass Ours(hf_icd.CamlForIcdCoding):\n    pass\n")
    monkeypatch.syspath_prepend(tmp_path)
    import_module("our_coder").Ours(hf_icd.CamlConfig(id2label={0: "I10"})).save_pretrained(tmp_path / "model")
    assert json.loads((tmp_path / "model/config.json").read_bytes())["auto_map"]["AutoModel"] == "our_coder.Ours"
    assert {path.name for path in (tmp_path / "model").glob("*.py")} == {"our_coder.py", "handler.py"}
