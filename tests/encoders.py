"""Tiny random encoders in BERT and RoBERTa form, with tokenizers trained on the tiny corpus."""

from pathlib import Path


def write_encoder(form, corpus, folder, width=48):
    import torch
    import transformers

    texts = [path.read_text(encoding="utf-8") for path in sorted(Path(corpus).glob("*/train/text_files/*.txt"))]
    tokenizer_class = {"bert": transformers.BertTokenizer, "roberta": transformers.RobertaTokenizer}[form]
    tokenizer = tokenizer_class().train_new_from_iterator(texts, vocab_size=420, show_progress=False)
    config = transformers.AutoConfig.for_model(
        form,
        vocab_size=len(tokenizer),
        hidden_size=width,
        intermediate_size=width,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=66,
        pad_token_id=tokenizer.pad_token_id,
    )
    torch.manual_seed(0)
    encoder = transformers.AutoModel.from_config(config)
    torch.nn.init.normal_(encoder.get_input_embeddings().weight, std=0.2)  # Words count for more than positions.
    encoder.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
