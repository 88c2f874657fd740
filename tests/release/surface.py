"""The public interface as plain data. `python -m tests.release.surface` prints today's, to record it at a release."""

import ast
import csv
import dataclasses
import inspect
import json
import re
import tempfile
from importlib import import_module
from pathlib import Path

import typer

import hf_icd
from hf_icd.app.application import create_app
from hf_icd.app.store import Store
from hf_icd.cli.main import app
from hf_icd.metrics import modules
from tests.app.support import MODEL, Client, KeywordCoder, running
from tests.release import fixture
from tests.release.recording import FOLDER

_METRICS = ("IcdAtK", "IcdAuc", "IcdF1", "IcdMap", "IcdSpanF1")
# What the manual tells users to call, beside what transformers defines.
_METHODS = {
    "IcdCodingPipeline": ("__call__", "_sanitize_parameters", "save_pretrained", "push_to_hub"),
    "IcdTrainer": ("train", "evaluate", "predict", "save_model", "push_to_hub", "create_model_card"),
    "CamlForIcdCoding": ("forward", "from_pretrained", "save_pretrained", "push_to_hub"),
    "EvidenceForIcdCoding": ("forward", "from_pretrained", "save_pretrained", "push_to_hub"),
}
_NOTE = "Has asthma. Admitted with appendectomy today."
_FORMATS = {
    "jsonl": json.loads,
    "fhir": json.loads,
    "csv": lambda text: list(csv.DictReader(text.splitlines())),
    "codiesp": str.splitlines,
    "codiesp-x": str.splitlines,
}
_SCORE = re.compile(r"\b[01]\.\d{2,}")


def describe():
    return {part.__name__: part() for part in (calls, fields, commands, results, api, module_names)}


def calls():
    """Give name → parameter → [kind, default]."""
    found = {name: getattr(hf_icd, name) for name in hf_icd.__all__}
    found = {name: item for name, item in found.items() if not _has_inherited_fields(item)}
    found |= {f"metrics.{name}._compute": getattr(modules, name)._compute for name in _METRICS}
    for owner, names in _METHODS.items():
        found |= {f"{owner}.{name}": getattr(found[owner], name) for name in names}
    return {name: _parameters(item) for name, item in found.items()}


def _has_inherited_fields(item):
    return dataclasses.is_dataclass(item) and item.__mro__[1] is not object


def _parameters(item):
    if isinstance(item, type) and issubclass(item, Exception):
        return {}
    parameters = inspect.signature(item).parameters.values()
    return {p.name: [p.kind.name, "required" if p.default is p.empty else _plain(p.default)] for p in parameters}


def _plain(value):
    return "unset" if type(value) is object else repr(value)


def fields():
    """Give the settings that configs and training arguments add to those of transformers, with their defaults."""
    found = {}
    for name in hf_icd.__all__:
        if _has_inherited_fields(item := getattr(hf_icd, name)):
            ours = [base for base in item.__mro__ if base.__module__.startswith("hf_icd.")]
            own = {field for base in ours for field in inspect.get_annotations(base)} - {"format_version"}
            found[name] = {
                field.name: _plain(field.default_factory() if field.default is dataclasses.MISSING else field.default)
                for field in dataclasses.fields(item)
                if field.name in own
            }
    return found


def commands():
    """Give command → flag or argument → how it is given."""
    return {
        name: {
            flag: {"required": option.required, "values": -1 if option.multiple else option.nargs}
            | {"default": repr(option.default)}
            for option in command.params
            for flag in (*option.opts, *option.secondary_opts)
        }
        for name, command in typer.main.get_command(app).commands.items()
    }


def results():
    """Give what a released model returns through each door, with types in the place of measured numbers."""
    folder = FOLDER / "english-1"
    coder = hf_icd.load_coder(folder)
    found = {"pipeline": coder(_NOTE, heuristic="H1"), "metrics": hf_icd.evaluate(folder, fixture.records("en", 8))}
    with tempfile.TemporaryDirectory() as work:
        for name, read in _FORMATS.items():
            summary = hf_icd.predict(text=_NOTE, model=folder, format=name, output=Path(work, name))
            found[name] = read(Path(work, name).read_text(encoding="utf-8-sig"))
        trainer = hf_icd.IcdTrainer(coder.model, hf_icd.IcdTrainingArguments(work, eval_strategy="no"))
        (prediction,) = trainer.predict([{"text": _NOTE}])
    found["summary"] = vars(summary)
    found["trainer"] = {"labels": prediction.labels, "scores": prediction.scores.tolist()}
    found["trainer"] |= {"ranking": prediction.ranking(2), "selected": prediction.selected(0.5)}
    with running(coder) as url, Client(url) as client:
        found["POST /predict"] = client.post("/predict", json={"inputs": _NOTE}).json()
        for query in ("S72.001A", "0TB03ZX", "B02", "B02."):
            found[f"GET /codes?q={query}"] = client.get("/codes", params={"q": query}).json()
    return json.loads(_SCORE.sub("0.5", json.dumps(found)), parse_float=lambda text: "float")


def api():
    """Give the OpenAPI description of the routes, without its prose."""
    schema = create_app(KeywordCoder(), MODEL, Store(None)).openapi()
    return _without_prose({"paths": schema["paths"], "schemas": schema["components"]["schemas"]})


def _without_prose(node):
    if isinstance(node, list):
        is_named = all(isinstance(item, dict) and "name" in item for item in node)
        return {item["name"]: _without_prose(item) for item in node} if is_named else list(map(_without_prose, node))
    if not isinstance(node, dict):
        return node
    prose = {key for key in ("description", "summary", "title") if isinstance(node.get(key), str)} | {"examples"}
    return {key: _without_prose(value) for key, value in node.items() if key not in prose}


def module_names():
    """Give module → the names that it defines, other than private ones."""
    root, found = Path(hf_icd.__file__).parent, {}
    for path in sorted(root.rglob("[!_]*.py")):
        names = []
        for node in ast.parse(path.read_bytes()).body:
            targets = getattr(node, "targets", None) or [getattr(node, "target", ast.Pass())]
            names += [name.id for target in targets for name in ast.walk(target) if isinstance(name, ast.Name)]
            names += [node.name] if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) else []
        module = ".".join(["hf_icd", *path.relative_to(root).with_suffix("").parts])
        defined = vars(import_module(module))
        found[module] = " ".join(sorted({n for n in names if n[0] != "_" and n != "logger" and n in defined}))
    return found


if __name__ == "__main__":
    print(json.dumps(describe(), indent=1, ensure_ascii=False))
