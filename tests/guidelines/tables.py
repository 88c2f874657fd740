import csv
from pathlib import Path


def rows_of(name):
    """Read a table of statements, in whose texts `\\n` is a line break."""
    with (Path(__file__).parent / name).open(encoding="utf-8", newline="") as file:
        return [row | {"text": row["text"].replace("\\n", "\n")} for row in csv.DictReader(file, delimiter="\t")]


def faults(codes, row):
    """Give the wanted codes that are missing, and the barred ones that are there."""
    labels = [code["label"] for code in codes]
    barred = [label for label in labels if label.startswith(tuple(row["barred"].split()))]
    return [label for label in row["wanted"].split() if label not in labels] + barred
