"""A program written against a release keeps working: its names, arguments, flags, routes and result keys are there."""

import json
from importlib import import_module
from pathlib import Path

import pytest

from tests.release import surface

RELEASES = {path.stem: json.loads(path.read_bytes()) for path in Path(__file__).parent.glob("surface-*.json")}


@pytest.fixture(params=RELEASES)
def released(request):
    return RELEASES[request.param]


def lost(old, new, place=""):
    """List what `old` has and `new` lacks or has changed. `new` may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [gone for key in old for gone in lost(old[key], new.get(key, ...), f"{place}/{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [gone for index, item in enumerate(old) for gone in lost(item, new[index], f"{place}/{index}")]
    if place.endswith("/values") and (old, new) == (1, -1):  # A flag that took one value may come to repeat.
        return []
    return [] if old == new else [f"{place}: {old!r} is now {new!r}"]


def test_a_loss_is_noticed_and_an_addition_is_not():
    assert lost({"a": [{"b": 1}]}, {"a": [{"b": 1, "c": 2}], "d": 3}) == []
    assert len(lost({"a": [{"b": 1}], "c": None, "d": [1]}, {"a": [{"b": 2}], "d": []})) == 3


@pytest.mark.parametrize("part", ["calls", "fields", "commands", "results", "api"])
def test_nothing_is_lost(released, part):
    assert lost(released[part], getattr(surface, part)()) == []


def test_old_calls_still_bind(released):
    """Positions keep their meaning, and nothing new is required."""

    def positional(parameters):
        return [name for name, (kind, _) in parameters.items() if kind.startswith("POSITIONAL")]

    today = surface.calls()
    for name, old in released["calls"].items():
        assert positional(today[name])[: len(positional(old))] == positional(old), name
        added = [value for parameter, value in today[name].items() if parameter not in old]
        assert [kind for kind, default in added if default == "required" and not kind.startswith("VAR")] == [], name


def test_no_new_flag_is_required(released):
    today = surface.commands()
    for name, old in released["commands"].items():
        assert [flag for flag, option in today[name].items() if option["required"] and flag not in old] == [], name


def test_every_import_path_works(released):
    paths = [(module, name) for module, names in released["module_names"].items() for name in names.split()]
    assert len(paths) > 400
    assert [(module, name) for module, name in paths if not hasattr(import_module(module), name)] == []
