"""A side for `sides.py`: medspaCy as a coder, with the names that `builtin_names.py` wrote to a file.

It has medspaCy's own tokenizer, sentence splitter, ConText rules and section rules. Each name is a literal rule, so
spaCy's phrase matcher finds it by its lower case. Where names overlap, medspaCy keeps the longest.
"""

import gc
import json
import sys
from pathlib import Path
from typing import Any

import medspacy
from loguru import logger
from medspacy.target_matcher import TargetRule
from sides import serve

SPANS = "medspacy_spans"


def pipeline(names: dict[str, str], splitter: str) -> Any:
    """Keep mentions in a span group. That is faster than `doc.ents`, which is written anew for each mention."""
    logger.remove()  # The sentence splitter would log every token.
    nlp = medspacy.load(medspacy_enable=["medspacy_tokenizer", *["medspacy_pyrush"] * (splitter == "pyrush")])
    if splitter != "pyrush":
        nlp.add_pipe(splitter)
    matcher = nlp.add_pipe("medspacy_target_matcher", config={"result_type": "group"})
    matcher.add([TargetRule(name, label) for name, label in names.items()])
    nlp.add_pipe("medspacy_context", config={"input_span_type": "group"})
    nlp.add_pipe("medspacy_sectionizer", config={"input_span_type": "group"})
    return nlp


def is_coded(span: Any, setting: str) -> bool:
    """A name in capitals, such as "MI", counts only when it is written so. An inpatient's likely diagnosis counts."""
    found = span._
    name = found.target_rule.literal
    if found.is_negated or found.is_family or found.is_hypothetical or name not in (name.lower(), span.text):
        return False
    return setting == "inpatient" or not found.is_uncertain


def ready() -> None:
    """Answer once the rules are added."""


def load(note: dict[str, Any]) -> None:
    """Code a first note."""
    labels([note])


def labels(notes: list[dict[str, Any]]) -> list[list[str]]:
    return [
        list(dict.fromkeys(span.label_ for span in doc.spans[SPANS] if is_coded(span, note["setting"])))
        for doc, note in zip(nlp.pipe(note["text"] for note in notes), notes, strict=True)
    ]


if __name__ == "__main__":
    nlp = pipeline(json.loads(Path(sys.argv[1]).read_bytes()), sys.argv[2])
    gc.freeze()  # The collector would scan every rule again and again.
    serve(ready, load, labels)
