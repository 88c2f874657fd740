import math

import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

from hf_icd import CamlConfig, CamlForIcdCoding, IcdError, IcdWarning, MvcConfig, MvcForIcdCoding, build_tokenizer
from hf_icd.runtime.models.conv.modeling import MultiViewConvolution
from hf_icd.runtime.models.labels.attention import LabelAttention
from hf_icd.runtime.models.labels.losses import description_loss, evidence_loss, summed_bce

LABELS = dict(enumerate(["S72.0", "S72.001A", "I10"]))


def test_fused_attention_equals_the_dense_formula():
    torch.manual_seed(0)
    attention = LabelAttention(7, 5)
    for parameter in attention.parameters():
        torch.nn.init.normal_(parameter)
    hidden = torch.randn(2, 9, 5, requires_grad=True)
    mask = torch.arange(9) < torch.tensor([[9], [4]])
    weights = (attention.query @ hidden.mT).masked_fill(~mask[:, None], -math.inf).softmax(dim=-1)
    dense = ((weights @ hidden) * attention.output).sum(dim=-1) + attention.bias
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.FLASH_ATTENTION):
        fused = attention(hidden, mask)
    torch.testing.assert_close(fused, dense)
    inputs = [hidden, *attention.parameters()]
    torch.testing.assert_close(torch.autograd.grad(fused.sum(), inputs), torch.autograd.grad(dense.sum(), inputs))
    torch.testing.assert_close(attention.log_weights(hidden, mask, torch.arange(7).expand(2, 7)).exp(), weights)


def test_views_merge_by_maximum_and_keep_the_length():
    convolution, inputs = MultiViewConvolution(3, 4, [1, 4]), torch.randn(2, 6, 3)
    expected = torch.maximum(*(view(inputs.mT)[..., :6] for view in convolution.views)).tanh().mT
    torch.testing.assert_close(convolution(inputs, torch.ones(2, 6, dtype=torch.bool)), expected)


def test_bce_is_summed_over_labels_and_averaged_over_notes():
    logits = torch.tensor([[0.8, 0.5], [0.25, 0.1]]).logit()
    expected = -(math.log(0.8) + math.log(0.5) + math.log(0.25) + math.log(0.9)) / 2
    assert summed_bce(logits, torch.tensor([[1, 0], [1, 0]])).item() == pytest.approx(expected)


def test_description_loss_is_the_mean_distance_over_gold_codes():
    vectors = torch.tensor([[3.0, 4.0], [0.0, 1.0], [9.0, 9.0]])
    gold = torch.tensor([[1.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 0.0]])
    assert description_loss(vectors, torch.zeros(3, 2), gold).item() == pytest.approx(((5 + 1) / 2 + 5 + 0) / 3)


def test_evidence_loss_is_the_mean_log_attention_over_a_mention():
    weights = torch.tensor([[[0.5, 0.25, 0.25], [0.1, 0.1, 0.8]]])
    mask = torch.tensor([[[True, True, False], [False, False, False]]])
    assert evidence_loss(weights.log(), mask).item() == pytest.approx(-(math.log(0.5) + math.log(0.25)) / 2)


@pytest.mark.parametrize(("variant", "moved"), [("dr-caml-hierarchical", "output"), ("mvc-rlda", "query")])
def test_the_description_loss_moves_the_right_vectors(trained, variant, moved):
    model = AutoModelForSequenceClassification.from_pretrained(trained(variant))
    model.regularisation(torch.eye(model.config.num_labels)[:1]).backward()
    assert [name for name, weights in model.attention.named_parameters() if weights.grad is not None] == [moved]


def test_ancestors_are_trained_on_but_not_returned():
    model = MvcForIcdCoding(MvcConfig(vocab_size=9, id2label=LABELS, hierarchical=True)).eval()
    ids = torch.tensor([[2, 3, 4]])
    output = model(ids, labels=torch.tensor([[0, 1, 0]]))
    assert [prefix for _, prefix in model.taxonomy.ancestors] == ["I", "S", "S72", "S720"]
    assert model.output_copies.tolist() == [1, 0, 2, 3, 3, 2, 1]
    logits = torch.cat([output.logits, output.ancestor_logits], dim=1)
    torch.testing.assert_close(output.loss, summed_bce(logits, torch.tensor([[0, 1, 0, 0, 1, 1, 1]])))
    torch.testing.assert_close(model(ids).logits, output.logits)


def test_the_papers_tokenizer(tmp_path):
    build_tokenizer(["fiebre", "b12", "café"]).save_pretrained(tmp_path)
    text = "FIEBRE 38,5; B12 cafe\u0301 [PAD]"
    encoding = AutoTokenizer.from_pretrained(tmp_path)(text, return_offsets_mapping=True)
    assert encoding.tokens() == ["fiebre", "b12", "café", "[UNK]"]
    assert encoding["offset_mapping"][:2] == [(0, 6), (13, 16)]


def test_a_cut_note_warns():
    model = CamlForIcdCoding(CamlConfig(vocab_size=3, id2label=LABELS, max_tokens=4))
    coder = pipeline("icd-coding", model=model, tokenizer=build_tokenizer(["tos"]))
    with pytest.warns(IcdWarning, match="first 4 tokens"):
        assert coder("tos " * 9, top_k=1)[0]["evidence"][0]["end"] <= 15


@pytest.mark.parametrize("variant", ["caml", "mvc-lda-hierarchical"])
def test_the_stock_text_classification_pipeline_agrees(trained, variant):
    folder, texts = str(trained(variant)), ["Consta asma.", "Presenta fiebre desde ayer. Consta diabetes."]
    stock = pipeline("text-classification", model=folder, top_k=2)
    for found, expected in zip(stock(texts, batch_size=2), pipeline(model=folder)(texts, top_k=2), strict=True):
        assert found == [{"label": c["label"], "score": pytest.approx(c["score"], abs=1e-5)} for c in expected]
    assert all(math.isfinite(code["score"]) for code in stock([""])[0])


@pytest.mark.parametrize(
    "settings", [{"kernel_size": 0}, {"dropout": 1.5}, {"code_systems": ["icd9"]}, {"format_version": 99}]
)
def test_configs_are_checked(settings):
    with pytest.raises(IcdError):
        CamlConfig(**settings)
