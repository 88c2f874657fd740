"""Code a Spark table of notes with `mapInPandas`. docs/bulk.md says what the executors need.

Run it as: spark-submit examples/spark_codes.py notes.jsonl codes --edition 2026
"""

import argparse
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Any

import pandas as pd

import hf_icd

# A key that a model does not give is null.
SCHEMA = """
    id string,
    codes array<struct<
        label: string, score: double, system: string, billable: boolean, description: string,
        evidence: array<struct<start: int, `end`: int, text: string, status: string, section: string>>,
        role: string, sequence: int, reason: string, confident: boolean
    >>,
    error string
"""


def code_notes(notes: Any, edition: int, model: str | None = None) -> Any:
    """Give a Spark data frame of `id`, `codes` and `error` for one of `id` and `text`.

    The edition is required, or else a job that runs again in October would give other codes.
    """
    columns = notes.select(notes["id"].cast("string"), "text")
    return columns.mapInPandas(partial(code_frames, edition=edition, model=model), SCHEMA)


def code_frames(frames: Iterable[pd.DataFrame], edition: int, model: str | None = None) -> Iterator[pd.DataFrame]:
    """Code the batches of one partition."""
    coder = worker_coder(edition, model)
    for frame in frames:
        rows = [(note_id, *code_note(coder, text)) for note_id, text in zip(frame["id"], frame["text"], strict=True)]
        yield pd.DataFrame(rows, columns=["id", "codes", "error"], dtype=object)


@cache
def worker_coder(edition: int, model: str | None) -> Any:
    """Load the coder once in each Python worker, which Spark keeps from task to task."""
    import torch

    torch.set_num_threads(1)  # Spark already runs a task on each core.
    coder = hf_icd.load_coder(model, edition=edition, device="cpu")
    coder("")  # A wrong edition should stop the job, and not fill the column of errors.
    return coder


def code_note(coder: Any, text: Any) -> tuple[list[dict] | None, str | None]:
    """Give a note's codes, or why it has none."""
    if pd.isna(text):
        return None, "The note is null: give every note a text."
    try:
        return coder(text), None
    except hf_icd.IcdError as error:
        return None, str(error)
    except Exception as error:  # Its message could quote the note.
        return None, f"The model failed with {type(error).__name__}: try this note alone."


def main() -> None:
    from pyspark.sql import SparkSession

    parser = argparse.ArgumentParser(description="Code notes with Spark.")
    parser.add_argument("notes", help="JSON Lines with id and text.")
    parser.add_argument("output", help="A new folder, for Parquet files.")
    parser.add_argument("--edition", type=int, required=True, help="The fiscal year of ICD-10-CM.")
    parser.add_argument("--model", help="A folder that every executor has. The built-in coder by default.")
    options = parser.parse_args()

    spark = SparkSession.builder.appName("hf-icd").getOrCreate()
    spark.sparkContext.addPyFile(__file__)
    notes = spark.read.json(options.notes, schema="id string, text string")
    spread = notes.repartition(2 * spark.sparkContext.defaultParallelism)  # A small file would be a single task.
    code_notes(spread, options.edition, options.model).write.parquet(options.output)
    spark.stop()


if __name__ == "__main__":
    import spark_codes  # Workers can import a module, and so keep its coder. They can't import `__main__`.

    spark_codes.main()
