"""The record schema as `datasets` features. Importing `datasets` is slow, so it has a file of its own."""

import datasets

_STRING, _OFFSET = datasets.Value("string"), datasets.Value("int32")
FEATURES = datasets.Features(
    {
        "id": _STRING,
        "text": _STRING,
        "codes": datasets.List(_STRING),
        "evidence": datasets.List({"code": _STRING, "spans": datasets.List({"start": _OFFSET, "end": _OFFSET})}),
    }
)
