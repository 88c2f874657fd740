"""Every model, in a Python that has only the packages that its card lists."""

import re
import shlex
from collections import defaultdict
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from transformers import pipeline

from hf_icd.runtime.hub.requirements import with_versions
from tests.bare_python import run_without_package
from tests.conftest import MODELS
from tests.export.without_package import answers

TWINS = ("mvc-lda-hierarchical", "caml", "encoder-roberta")  # Another of the models has the class of each.
NOTE = "Ingresa desde su domicilio. Presenta neumonía desde ayer. Consta hipertensión. Consta tomografía."
SCRIPT = Path(__file__).with_name("without_package.py")


def close_to(calls):
    def near(code):
        return code | {key: pytest.approx(code[key], abs=1e-5) for key in ("score", "rank_score") if key in code}

    return [[near(code) for code in call] for call in calls]


@pytest.mark.filterwarnings("ignore:Uploading to")
def test_every_model_works_without_the_package(hub, trained, tmp_path):
    groups = defaultdict(dict)  # One process for each list of requirements, since a start takes seconds.
    coders = {name: pipeline(model=str(trained(name))) for name in MODELS if name not in TWINS}
    for name, coder in coders.items():
        coder.save_pretrained(tmp_path / name, push_to_hub=True, repo_id=f"ana/{name}")
        (listed,) = re.findall(r"^pip install (.*)$", (tmp_path / name / "README.md").read_text("utf-8"), re.MULTILINE)
        assert (tmp_path / name / "requirements.txt").read_text().partition("#")[0].split() == shlex.split(listed)
        groups[tuple(shlex.split(listed))][name] = str(tmp_path / name)
    assert "dr-caml-hierarchical" in groups[tuple(with_versions(["torch", "transformers"]))]

    for number, (listed, folders) in enumerate(groups.items()):
        work = tmp_path / f"process-{number}"
        results = run_without_package(SCRIPT, [NOTE, folders], listed, work, hub)
        assert results["importable"] == []
        for name in folders:
            coder, result = coders[name], results[name]
            expected = close_to(answers(coder, NOTE))
            assert result["answers"] == [expected] * 3, name
            assert result["batch"] == [expected[0], []], name
            suggested = [code["label"] for code in coder("Ingresa por neumonía. Consta hipertensión.", top_k=3)]
            assert result["snippets"] == [suggested] * 2, name
            assert suggested, name

            assert hub.repos[f"ana/{name}-again"].private
            saved = {path.name: path.read_bytes() for path in (work / "saved" / name).iterdir()}
            pushed = hub.repos[f"ana/{name}-again"].files
            assert saved.keys() == pushed.keys() == hub.repos[f"ana/{name}"].files.keys()
            assert [file for file in saved if saved[file] != pushed[file]] == ["README.md"], name
            assert answers(pipeline(model=str(work / "saved" / name)), NOTE) == expected, name
            assert {"handler.py", "requirements.txt"} <= saved.keys()

            tag = ModelCard.load(tmp_path / name / "README.md").data.pipeline_tag
            if not hasattr(coder.model, "labels"):
                assert tag is None, name
                assert "Could not load model" in result["hub_snippet"], name
            else:
                (best,) = coder(NOTE, top_k=1, setting="mentions")
                assert tag == "text-classification", name
                assert result["hub_snippet"] == close_to([[{key: best[key] for key in ("label", "score")}]])[0], name
                scores = {code["label"]: code["score"] for code in result["relabelled"]}
                before = {code["label"]: code["score"] for code in coder(NOTE, top_k=50)}
                assert set(scores) == {"K35.80", "I10"}
                assert scores["I10"] == pytest.approx(before["I10"], abs=1e-5), name
