import pytest
import torch
from transformers import AutoModel


@pytest.mark.parametrize("variant", ["encoder-bert", "encoder-roberta"])
def test_each_token_is_read_once_in_a_segment_with_context(trained, variant):
    model = AutoModel.from_pretrained(trained(variant))
    config, ids = model.config, torch.arange(10, 140)
    assert (len(config.prefix_ids), len(config.suffix_ids), config.stride) == (1, 1, 54)
    (hidden,) = model.read(ids[None], torch.ones(1, len(ids), dtype=torch.bool))

    def encode(start, end):
        segment = torch.tensor([[*config.prefix_ids, *ids[start:end], *config.suffix_ids]])
        return model.encoder(segment).last_hidden_state[0, 1:-1]

    expected = torch.cat([encode(0, 58)[:54], encode(50, 112)[4:58], encode(104, 130)[4:]])
    torch.testing.assert_close(hidden[0], expected, atol=1e-5, rtol=0)


def test_the_saved_model_names_no_path(trained):
    assert "hf-icd-tests-" not in (trained("encoder-bert") / "config.json").read_text()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--model", "encoder"], "--encoder NAME"),
        (["--model", "encoder", "--encoder", "absent/encoder"], "absent/encoder"),
        (["--model", "caml", "--encoder", "absent/encoder"], "--model encoder"),
    ],
)
def test_bad_flags(cli, tmp_path, flags, words):
    assert cli("train", "--data", "codiesp", "--output", tmp_path, *flags).refused(words)
