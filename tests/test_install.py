"""The package works when it is installed outside its checkout, and asks only for versions that are tested."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[1]
SOURCES = ("hf_icd", "hf_icd_launcher.py", "pyproject.toml", "README.md", "LICENSE")
PIP = (sys.executable, "-m", "pip", "--quiet")
PROGRAM = """
import sys
import evaluate
import hf_icd
from hf_icd.cli.main import main
from hf_icd.metrics.modules import metric_folder

assert hf_icd.__file__.startswith(sys.argv[1]), hf_icd.__file__
assert evaluate.load(metric_folder("icd_map")).compute(predictions=[["A", "B"]], references=[["B"]]) == {"map": 0.5}
assert main(["train", "--data", "codiesp", "--output", "model"]) == 0
sys.exit(main(["predict", "--model", "model", "--text", "Consta asma.", "--top-k", "1", "--format", "jsonl"]))
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def pinned(constraints):
    lines = (ROOT / constraints).read_text("utf-8").splitlines()
    pins = (line.split("==") for line in lines if not line.startswith("#"))
    return {canonicalize_name(name): Version(version) for name, version in pins}


def test_each_lower_bound_is_the_oldest_tested_version_and_both_sets_are_allowed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [line for extra, lines in project["optional-dependencies"].items() if extra != "dev" for line in lines]
    oldest, current = pinned("constraints-oldest.txt"), pinned("constraints.txt")
    for requirement in map(Requirement, [*project["dependencies"], *extras]):
        name = canonicalize_name(requirement.name)
        floors = [Version(bound.version) for bound in requirement.specifier if bound.operator == ">="]
        assert floors == [oldest[name]], name
        assert oldest[name] in requirement.specifier, name
        assert current[name] in requirement.specifier, name


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_is_whole_and_works(source, tmp_path):
    copy, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / SOURCES[0], copy / SOURCES[0], ignore=shutil.ignore_patterns("__pycache__"))
    for name in SOURCES[1:]:
        shutil.copy(ROOT / name, copy)
    if source == "wheel":
        run(*PIP, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, copy)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
        for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
            run("git", *command, cwd=copy)
        requirement = f"git+{copy.as_uri()}"
    run(*PIP, "install", "--no-deps", "--no-build-isolation", "--target", site, requirement)

    def files(package):
        return {path.relative_to(package) for path in package.rglob("*.*") if path.suffix != ".pyc"}

    assert files(site / "hf_icd") == files(ROOT / "hf_icd")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert "predict" in run(site / "bin/hf-icd", "--help", **options)
    if source == "git":  # It has the wheel's files, so training would show nothing more.
        return
    assert json.loads(run(sys.executable, "-c", PROGRAM, site, **options))["codes"][0]["label"] == "J45.909"
