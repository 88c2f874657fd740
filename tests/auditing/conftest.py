import json

import pytest

import hf_icd


@pytest.fixture(scope="session")
def model():
    """The built-in coder's model, so that each audit need not load it."""
    return hf_icd.load_coder().model


@pytest.fixture
def audit(model, tmp_path):
    """Give each id's findings."""

    def run(data, **options):
        output = tmp_path / "findings.jsonl"
        run.summary = hf_icd.audit(data, output=output, **{"model": model, "edition": 2026} | options)
        return {line["id"]: line["findings"] for line in map(json.loads, output.read_bytes().splitlines())}

    return run
