"""Every model, in a Python that has only the packages that its card lists."""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from transformers import pipeline

import hf_icd
from tests.conftest import MODELS
from tests.export.without_package import answers

NOTE = "Ingresa desde su domicilio. Presenta neumonía desde ayer. Consta hipertensión. Consta tomografía."
SCRIPT = Path(__file__).with_name("without_package.py")


def link_packages(requirements, site):
    """Fill a folder with links to these distributions and to what they depend on, as pip would install them."""
    site.mkdir(parents=True)
    waiting, seen = [Requirement(name) for name in requirements], set()
    while waiting:
        requirement = waiting.pop()
        package = distribution(requirement.name)
        for extra in {"", *requirement.extras} - {extra for name, extra in seen if name == package.name}:
            seen.add((package.name, extra))
            needed = map(Requirement, package.requires or ())
            waiting += [each for each in needed if not each.marker or each.marker.evaluate({"extra": extra})]
    for package in map(distribution, {name for name, _ in seen}):
        for top in {line.partition(",")[0].partition("/")[0] for line in package.read_text("RECORD").splitlines()}:
            if top not in ("..", "__pycache__") and not (site / top).is_symlink():
                (site / top).symlink_to(package.locate_file(top))


def run_without_package(requirements, folders, work, hub):
    link_packages(requirements, work / "site")
    environment = os.environ | {"PYTHONPATH": str(work / "site"), "HF_HOME": str(work / "home")}
    environment |= {"HF_ENDPOINT": hub.url, "HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}
    command = [sys.executable, "-S", "-P", SCRIPT, json.dumps([NOTE, folders])]
    done = subprocess.run(command, cwd=work, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads((work / "results.json").read_text())


def close_to(calls):
    def near(code):
        return code | {key: pytest.approx(code[key], abs=1e-5) for key in ("score", "rank_score") if key in code}

    return [[near(code) for code in call] for call in calls]


@pytest.mark.filterwarnings("ignore:Uploading to")
def test_every_model_works_without_the_package(hub, trained, tmp_path):
    groups = defaultdict(dict)  # One process for each list of requirements, since a start takes seconds.
    for name in MODELS:
        pipeline(model=str(trained(name))).save_pretrained(tmp_path / name)
        hf_icd.push(trained(name), f"ana/{name}")
        (listed,) = re.findall(r"^pip install (.*)$", (tmp_path / name / "README.md").read_text("utf-8"), re.MULTILINE)
        groups[listed][name] = str(tmp_path / name)
    assert "caml" in groups["torch transformers"]

    for number, (listed, folders) in enumerate(groups.items()):
        work = tmp_path / f"process-{number}"
        results = run_without_package(listed.split(), folders, work, hub)
        assert results["importable"] == []
        for name in folders:
            coder, result = pipeline(model=str(trained(name))), results[name]
            expected = close_to(answers(coder, NOTE))
            assert result["answers"] == [expected] * 3, name
            suggested = [code["label"] for code in coder("Ingresa por neumonía. Consta hipertensión.", top_k=3)]
            assert result["snippets"] == [suggested] * 2, name
            assert suggested, name

            assert hub.repos[f"ana/{name}-again"].private
            for source in (str(work / "saved" / name), f"ana/{name}-again"):
                assert answers(pipeline(model=source), NOTE) == expected, name
            saved = {path.name for path in (work / "saved" / name).iterdir()}
            assert saved == set(hub.repos[f"ana/{name}-again"].files) == set(hub.repos[f"ana/{name}"].files)

            if hasattr(coder.model, "labels"):
                scores = {code["label"]: code["score"] for code in result["relabelled"]}
                before = {code["label"]: code["score"] for code in coder(NOTE, top_k=50)}
                assert set(scores) == {"K35.80", "I10"}
                assert scores["I10"] == pytest.approx(before["I10"], abs=1e-5), name
