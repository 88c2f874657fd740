"""Rerunning the experiments of Moons and Moens (2020): train their systems, and rank each note's codes with them."""

import logging
import os
from collections import Counter
from pathlib import Path

from transformers.utils import CONFIG_NAME

from hf_icd.data.corpora.codiesp import read_split
from hf_icd.data.corpora.corpus import Corpus, codiesp_corpus
from hf_icd.evaluation.predictions import predict_notes, prepare_records
from hf_icd.export.files import open_output
from hf_icd.metrics.ranking import mean_average_precision
from hf_icd.paper import plots, tables
from hf_icd.paper.tables import BLIND, EXPONENTS, TaskRuns
from hf_icd.runtime.core.errors import check_choice
from hf_icd.runtime.core.heuristics import HEURISTICS, Heuristic
from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.core.loading import load_model
from hf_icd.runtime.core.modeling import IcdPreTrainedModel
from hf_icd.training.fit import fit
from hf_icd.training.label_notes import labels_by_frequency
from hf_icd.training.recipe import ModelOptions
from hf_icd.training.recipe_conv import PAPER_LABELS

logger = logging.getLogger(__name__)

HIERARCHY_WEIGHTS = (0.1, 0.5, 0.9)


def reproduce(output: str | os.PathLike, *, split: str = "test", epochs: int | None = None, seed: int = 0) -> str:
    """Rerun the paper's tables 1 to 3 for both tasks, and give them as Markdown.

    `output` gets the tables, two plots and the models. A stopped run goes on where it was.

    Example:
        >>> print(reproduce("runs/paper"))
    """
    check_choice("split", split, ("validation", "test"))
    folder = Path(output)
    tasks = [_run_task(task, folder, split, epochs, seed) for task in ("diagnosis", "procedure")]
    report = tables.render(tasks, split)
    with open_output(folder / "tables.md") as file:
        file.write(report)
    plots.draw_results(tasks, folder / "results.png")
    plots.draw_frequencies(tasks, folder / "code-frequencies.png")
    logger.info("Wrote the tables and plots to %s.", folder)
    return report


def _run_task(task: str, folder: Path, split: str, epochs: int | None, seed: int) -> TaskRuns:
    corpus = codiesp_corpus(task, "en")

    def trained(model: str, weight: float = 0.0) -> IcdPreTrainedModel:
        path = folder / "models" / f"{task}-{model}-lambda{weight}-epochs{epochs or 'default'}-seed{seed}"
        if not (path / CONFIG_NAME).is_file():  # Only a finished run writes a config there.
            logger.info("Training %s.", path.name)
            fit(corpus, ModelOptions(model, "paper", weight > 0, weight, seed), path, epochs)
        return load_model(path)

    caml = trained("caml")
    weight = max(HIERARCHY_WEIGHTS, key=lambda weight: _held_out_map(trained("caml", weight), corpus))
    stacked, mvc = trained("caml", weight), trained("mvc-rlda", weight)
    exponents = {exponent: Heuristic(distance_exponent=exponent) for exponent in EXPONENTS}
    exponent = max(EXPONENTS, key=lambda exponent: _held_out_map(caml, corpus, exponents[exponent]))

    records = list(read_split(split, task, "en"))  # Only now, with every choice made.
    counts = Counter(code for record in corpus.train for code in record["codes"])
    commonest = labels_by_frequency(corpus.train)[:PAPER_LABELS]
    rankings = {
        BLIND: [commonest] * len(records),
        "CAML": _rank(caml, records),
        "CAML + Hier.": _rank(stacked, records),
        "MVC-RLDA + Hier.": _rank(mvc, records),
        "MVC-RLDA + Hier. + H1": _rank(mvc, records, HEURISTICS["H1"]),
    }
    rankings |= {f"CAML + {name}": _rank(caml, records, heuristic) for name, heuristic in HEURISTICS.items()}
    rankings |= {tables.with_exponent(value): _rank(caml, records, h) for value, h in exponents.items()}
    golds = [record["codes"] for record in records]
    return TaskRuns(task, golds, rankings, sorted(counts.values(), reverse=True), weight, exponent)


def _rank(model: IcdPreTrainedModel, records: list[Record], heuristic: Heuristic | None = None) -> list[list[str]]:
    notes = prepare_records(model, records)
    return [prediction.ranking() for prediction in predict_notes(model, notes, heuristic)]


def _held_out_map(model: IcdPreTrainedModel, corpus: Corpus, heuristic: Heuristic | None = None) -> float:
    golds = [record["codes"] for record in corpus.held_out]
    return mean_average_precision(_rank(model, corpus.held_out, heuristic), golds)
