"""The word tokenizer of the convolutional models: a stock fast tokenizer with offsets, so it needs no custom class."""

from collections.abc import Iterable

from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from transformers import PreTrainedTokenizerFast

PAD, UNK = "[PAD]", "[UNK]"


def build_tokenizer(
    words: Iterable[str] = (), *, fold_accents: bool = False, subwords: bool = False, max_tokens: int | None = None
) -> PreTrainedTokenizerFast:
    """Build a tokenizer that lower-cases, splits at anything but letters and digits, and drops letterless tokens.

    With `subwords`, an unknown word is split into the longest entries that spell it (`##` marks those that continue a
    word); without, it becomes UNK.
    """
    vocabulary = {word: index for index, word in enumerate(dict.fromkeys([PAD, UNK, *words]))}
    tokenizer = Tokenizer((models.WordPiece if subwords else models.WordLevel)(vocabulary, unk_token=UNK))
    # Only Latin, Greek and Cyrillic accents are folded: in other scripts a mark is part of the spelling.
    folding = [normalizers.NFD(), normalizers.Replace(Regex("[\u0300-\u036f]"), "")]
    tokenizer.normalizer = normalizers.Sequence(
        [*(folding if fold_accents else [normalizers.NFC()]), normalizers.Lowercase()]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(r"\p{Han}|[\w&&\P{Han}]+"), behavior="removed", invert=True),
            pre_tokenizers.Split(Regex(r"\A\P{L}+\z"), behavior="removed"),
        ]
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        pad_token=PAD,
        unk_token=UNK,
        split_special_tokens=True,
        model_input_names=["input_ids", "attention_mask"],
        **({"model_max_length": max_tokens} if max_tokens else {}),
    )


def split_words(tokenizer: PreTrainedTokenizerFast, text: str) -> list[str]:
    """Give a text's normalised words, in the vocabulary or not."""
    backend = tokenizer.backend_tokenizer
    normalised = backend.normalizer.normalize_str(without_surrogates(text))
    return [word for word, _ in backend.pre_tokenizer.pre_tokenize_str(normalised)]


def without_surrogates(text: str) -> str:
    """Replace the halves of broken characters, which `tokenizers` refuses, and keep every offset."""
    return text.encode("utf-8", "replace").decode()
