import pytest
import torch

import hf_icd
from hf_icd.runtime.models.labels.attention import LabelAttention
from hf_icd.training.weak_evidence import with_weak_evidence


def test_guessed_evidence_is_description_words_and_companions_but_no_common_word():
    notes = [
        ("Patient with HTN.", ["I10"]),
        ("Patient: HTN, hypertensive.", ["I10"]),
        ("Patient with asthma.", ["J45"]),
    ]
    notes += [("Patient is well.", [])] * 4
    records = [{"id": "", "text": text, "codes": codes, "evidence": []} for text, codes in notes]
    records[2]["evidence"] = [{"code": "J45", "spans": [{"start": 8, "end": 19}]}]
    guessed = with_weak_evidence(records, {"I10": "Hypertension in a patient", "J45": "Asthma"})
    words = [[r["text"][s["start"] : s["end"]] for m in r["evidence"] for s in m["spans"]] for r in guessed[:3]]
    assert words == [["HTN"], ["HTN", "hypertensive"], ["with asthma"]]


def test_hard_labels_keep_the_logits_and_the_gradient_of_the_worst_errors():
    torch.manual_seed(0)
    exact, hard = LabelAttention(6, 4, tied=True), LabelAttention(6, 4, tied=True, hard_labels=2)
    hard.load_state_dict({name: torch.randn_like(value) / 4 for name, value in exact.state_dict().items()})
    hard.bias.data.fill_(-4)
    exact.load_state_dict(hard.state_dict())
    hidden, mask = torch.randn(2, 5, 4, requires_grad=True), torch.arange(5) < torch.tensor([[5], [3]])
    targets = torch.tensor([[1.0, 0, 0, 1, 0, 0], [0, 1, 0, 0, 0, 1]])
    logits = [attention(hidden, mask, targets=targets) for attention in (exact, hard)]
    torch.testing.assert_close(*logits)
    expected = torch.autograd.grad((logits[0] * targets).sum(), hidden)
    torch.testing.assert_close(torch.autograd.grad(logits[1].sum(), hidden), expected)


def test_training_and_coding_in_bfloat16(tmp_path, monkeypatch):
    monkeypatch.setattr("hf_icd.training.recipe_conv.has_bfloat16", lambda: True)
    assert hf_icd.train("codiesp", tmp_path, model="mvc-rlda", epochs=6).dtype == torch.float32
    coder = hf_icd.load_coder(tmp_path)
    (exact,) = coder("Consta asma.", top_k=1)
    coder.model.to(torch.bfloat16)
    assert coder("Consta asma.", top_k=1) == [
        exact | {"label": "J45.909", "score": pytest.approx(exact["score"], abs=0.05)}
    ]


@pytest.mark.parametrize(
    ("flags", "floor"),
    [(["--language", "en", "--recipe", "paper"], 0.14), (["--task", "procedure"], 0.44)],
    ids=["paper", "best"],
)
def test_caml_reaches_its_floor_on_the_real_dev_split(real_corpus, cli, tmp_path, flags, floor):
    assert cli("train", "--data", "codiesp", "--model", "caml", "--output", tmp_path, *flags).status == 0
    assert hf_icd.evaluate(tmp_path, "codiesp", split="validation")["map"] >= floor
