import os
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from tests.corpus import write_corpus
from tests.encoders import write_encoder
from tests.hub_server import hub  # noqa: F401

# Set before the libraries read them: the tests leave nothing in the user's caches and never reach the Hub.
CACHES = tempfile.TemporaryDirectory(prefix="hf-icd-tests-")
if "PYTEST_XDIST_WORKER" not in os.environ:  # The workers inherit these, and so build the built-in coder once.
    os.environ.update(
        HF_ICD_TESTS_REAL_DATA=os.environ.get("HF_ICD_DATA_DIR", ""), HF_ICD_CACHE=f"{CACHES.name}/hf_icd"
    )
else:
    os.environ.setdefault("OMP_NUM_THREADS", "1")
REAL_DATA = os.environ["HF_ICD_TESTS_REAL_DATA"]
os.environ.update(
    HF_HOME=f"{CACHES.name}/huggingface",
    HF_ICD_DATA_DIR=str(write_corpus(Path(CACHES.name) / "corpus")),
    HF_HUB_OFFLINE="1",
)

# name → arguments of `hf_icd.train`.
VARIANTS = {
    "caml": {"model": "caml"},
    "dr-caml-hierarchical": {"model": "dr-caml", "hierarchical": True, "hierarchy_weight": 0.3},
    "mvc-lda-hierarchical": {"model": "mvc-lda", "hierarchical": True},
    "mvc-rlda": {"model": "mvc-rlda"},
    "evidence": {"model": "evidence"},
    "encoder-bert": {"model": "encoder"},
    "encoder-roberta": {"model": "encoder", "hierarchy_weight": 0.1},
}
MODELS = [*VARIANTS, "ensemble"]  # The suites that take the `model_folder` fixture run over all of these.


def pytest_collection_modifyitems(items):
    """Start with the files that use the real corpus. They take longest, and would leave a worker idle at the end."""
    slow = {item.path for item in items if "real_corpus" in item.fixturenames}
    items.sort(key=lambda item: item.path not in slow)


@pytest.fixture(scope="session")
def tiny_corpus():
    """The folder of the tiny corpus, which is what `codiesp` means in a test without `real_corpus`."""
    return Path(CACHES.name) / "corpus"


@pytest.fixture
def real_corpus(monkeypatch):
    """Make `codiesp` mean the real corpus, and give its folder."""
    if not REAL_DATA or not Path(REAL_DATA).is_dir():
        pytest.skip("needs the real CodiEsp: set HF_ICD_DATA_DIR")
    monkeypatch.setenv("HF_ICD_DATA_DIR", REAL_DATA)
    return Path(REAL_DATA)


@pytest.fixture(scope="session")
def trained(tmp_path_factory, tiny_corpus):
    """Give the folder of a variant trained once on the tiny corpus, for both tasks. Don't write to it."""
    import hf_icd

    @cache
    def train(variant):
        folder = tmp_path_factory.mktemp(variant)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("HF_ICD_DATA_DIR", str(tiny_corpus))
            if variant == "ensemble":
                hf_icd.ensemble([train(name) for name in ("evidence", "caml", "encoder-bert")], folder)
            elif variant.startswith("encoder-"):  # The original is gone before any test loads the model.
                with tempfile.TemporaryDirectory(dir=CACHES.name) as original:
                    encoder = write_encoder(variant.removeprefix("encoder-"), tiny_corpus, original)
                    hf_icd.train("codiesp", folder, task="all", encoder=encoder, **VARIANTS[variant])
            else:
                hf_icd.train("codiesp", folder, task="all", **VARIANTS[variant])
        return folder

    return train


@pytest.fixture(scope="session", params=MODELS)
def model_folder(request, trained):
    return trained(request.param)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def refused(self, *words):
        """Tell whether this was a user's mistake: status 2 and one line that has these words."""
        lines = self.err.splitlines()
        return self.status == 2 and not self.out and len(lines) == 1 and all(str(w) in lines[0] for w in words)


@pytest.fixture
def cli(capsys):
    """Run `hf-icd` in this process."""
    from hf_icd.cli.main import main

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run
