"""Measure the built-in coder, guidelines on, beside an earlier release and medspaCy: accuracy, speed and first use.

    git worktree add ../release COMMIT
    python -m venv ../medspacy && ../medspacy/bin/pip install -r benchmarks/requirements-medspacy.txt
    python benchmarks/builtin_speed.py visits.jsonl ... --release ../release --medspacy ../medspacy/bin/python

Notes are as for `claim_accuracy.py`, and so is F1, without Z79, Z68 and V00-Y99. A full round gives each side three
fresh processes, on one thread each. Imports and medspaCy's set-up are never timed.

1. First use: load with an empty cache, and code a note. After a warm-up, code the notes joined into one long text, and
   "pain " repeated to that length.
2. Cold: load from the cache, code a note, and then code the notes.
3. Warm: the same, with a warm-up on other notes in between.

A coder may remember words and sentences, so no process is timed twice on a note, even if two files have it. A figure is
the median of the rounds, and a ratio the median of their ratios. Building and set-up are slow, so the rounds after the
full ones have no first use, and medspaCy has only its warm process. Run it on an idle machine.
"""

import argparse
import gc
import json
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from builtin_names import builtin_names
from claim_accuracy import YEAR, Note, read_notes, without_codes
from sides import FOLDER, Side, checkout_side, in_turns, started

from hf_icd.metrics import classification
from hf_icd.paper.tables import markdown_table

OURS, RELEASE, MEDSPACY = "This checkout", "The release", "medspaCy"
WITHOUT = "Z79 Z68 V00-Y99"
WARM_UP = [FOLDER.parent / "coded_notes" / "train" / f"en-0{number}.jsonl" for number in (1, 2)]
NOTES_PER_TURN = 8
Start = Callable[[Path], AbstractContextManager[Side]]  # It takes a folder for the side's cache.
Figures = dict[str, dict[str, list[float]]]  # What is measured → side → its value in each round.


def distinct(notes: Iterable[Note], seen: Iterable[Note] = ()) -> list[Note]:
    """Keep the first of the notes that have the same words, however they are spaced, unless it is among `seen`."""
    known, kept = {tuple(note["text"].split()) for note in seen}, []
    for note in notes:
        if (words := tuple(note["text"].split())) not in known:
            known.add(words)
            kept.append(note)
    return kept


def request(note: Note) -> Note:
    return {"text": note["text"], "setting": note["setting"], "edition": YEAR}


class Comparison:
    """`figures` holds seconds, except under "pain". `labels` holds side → a note, as JSON → its codes."""

    def __init__(self, notes: Sequence[Note], warm_up: Sequence[Note], length: int) -> None:
        self.notes, self.length = [*map(request, notes)], length
        self.warm_up = [*map(request, warm_up)]
        self.timed = distinct(self.notes, self.warm_up)
        self.figures: Figures = defaultdict(partial(defaultdict, list))
        self.labels: dict[str, dict[str, list[str]]] = {}

    def run_round(self, starts: Mapping[str, Start], caches: Path, is_full: bool) -> None:
        """A full round needs an empty folder of caches, and any other needs one that a full round has filled."""
        with ExitStack() as stack:
            first, cold, warm = (
                {name: stack.enter_context(starts[name](caches / name)) for name in names}
                for names in ([*starts] * is_full, [name for name in starts if is_full or name != MEDSPACY], starts)
            )
            for side in (*first.values(), *cold.values(), *warm.values()):
                side("ready")
            self._load(first, "first use")
            self._warm(first)
            self._time_long_texts(first)
            self._load(cold, "later load")
            self._time_notes(cold, "cold")
            self._load(warm, "later load")
            self._warm(warm)
            for name, answers in self._time_notes(warm, "warm").items():
                if name not in self.labels:
                    rest = [note for note in self.notes if note not in self.timed]
                    answers += warm[name]("labels", rest).answer
                    self.labels[name] = dict(zip(map(json.dumps, self.timed + rest), answers, strict=True))

    def f1(self, name: str, notes: Sequence[Note]) -> float:
        given = [self.labels[name][json.dumps(request(note))] for note in notes]
        golds = [note["codes"] for note in notes]
        return classification.micro(without_codes(given, WITHOUT), without_codes(golds, WITHOUT))["f1"]

    def _load(self, sides: Mapping[str, Side], figure: str) -> None:
        for name, side in sides.items():
            seconds = side("load", self.warm_up[0]).seconds
            if name != MEDSPACY:
                self.figures[figure][name].append(seconds)

    def _warm(self, sides: Mapping[str, Side]) -> None:
        for side in sides.values():
            side("labels", self.warm_up[1:])

    def _time_notes(self, sides: Mapping[str, Side], figure: str) -> dict[str, list[list[str]]]:
        timed = dict(zip(sides, in_turns([*sides.values()], "labels", self.timed, NOTES_PER_TURN), strict=True))
        for name, own in timed.items():
            self.figures[figure][name].append(own.seconds)
        return {name: own.answer for name, own in timed.items()}

    def _time_long_texts(self, sides: Mapping[str, Side]) -> None:
        real = "\n\n".join(note["text"] for note in self.timed)[: self.length]
        texts = real, ("pain " * len(real))[: len(real)]
        for name, side in sides.items():
            usual, repeated = (side("labels", [self.timed[0] | {"text": text}]).seconds for text in texts)
            self.figures["pain"][name].append(repeated / usual)


def ratio(rounds: Mapping[str, Sequence[float]], above: str, below: str) -> str:
    """Compare only values of the same round, since the machine's speed may have changed between rounds."""
    ratios = [one / other for one, other in zip(rounds.get(above, ()), rounds.get(below, ()), strict=False)]
    return f"{median(ratios):.2f}×" if ratios else ""


def speed_cells(figures: Figures, name: str, count: int) -> dict[str, str]:
    """Give a side's cell of each row on speed. A row that has no baseline in this run is empty."""
    cells = {}
    for figure in ("warm", "cold"):
        cells[f"Notes a second, {figure}"] = f"{count / median(figures[figure][name]):.1f}"
        cells[f"Speed against the release, {figure}"] = ratio(figures[figure], RELEASE, name)
        cells[f"Speed against medspaCy, {figure}"] = ratio(figures[figure], MEDSPACY, name)
    for figure in ("first use", "later load"):
        seconds = figures[figure].get(name)
        cells[f"Seconds of a {figure}"] = f"{median(seconds):.1f}" if seconds else ""
        cells[f"Time of a {figure} against the release's"] = ratio(figures[figure], name, RELEASE)
    return cells | {'Time for "pain " repeated against real text': f"{median(figures['pain'][name]):.2f}×"}


def table(comparison: Comparison, files: Mapping[str, Sequence[Note]]) -> str:
    columns = [
        {f"F1 on {file}": f"{comparison.f1(name, notes):.3f}" for file, notes in files.items()}
        | speed_cells(comparison.figures, name, len(comparison.timed))
        for name in comparison.labels
    ]
    rows = ([row, *(cells[row] for cells in columns)] for row in columns[0])
    return markdown_table(["", *comparison.labels], (row for row in rows if any(row[1:])))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("notes", type=Path, nargs="+")
    parser.add_argument("--release", type=Path, metavar="CHECKOUT")
    parser.add_argument("--medspacy", type=Path, metavar="PYTHON", help="of an environment that has medspaCy")
    parser.add_argument(
        "--splitter",
        choices=("pyrush", "sentencizer"),
        default="pyrush",
        help="medspaCy's sentence splitter: its default, which takes most of its time, or spaCy's simple one",
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--full-rounds", type=int, default=1, help="how many of the rounds are full")
    parser.add_argument("--warm-up", type=Path, nargs="+", default=WARM_UP, metavar="NOTES")
    parser.add_argument("--length", type=int, default=50_000, help="the most characters of the long texts")
    arguments = parser.parse_args()
    for path in filter(None, [*arguments.notes, *arguments.warm_up, arguments.release, arguments.medspacy]):
        if not path.exists():
            parser.error(f"{path} does not exist")
    if min(arguments.rounds, arguments.full_rounds, arguments.length) < 1:
        parser.error("--rounds, --full-rounds and --length must be 1 or more")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    gc.disable()  # This process is not timed, and collecting would slow the listing of the names.
    are_named_apart = len({file.stem for file in arguments.notes}) == len(arguments.notes)
    files = {file.stem if are_named_apart else str(file): read_notes([file]) for file in arguments.notes}
    notes = [note for own in files.values() for note in own]
    comparison = Comparison(notes, read_notes(arguments.warm_up), arguments.length)
    if not (comparison.timed and comparison.warm_up):
        raise SystemExit("It needs notes to warm up on, and others to time: give other files.")
    checkouts = {OURS: FOLDER.parent, RELEASE: arguments.release}
    starts: dict[str, Start] = {
        name: partial(checkout_side, checkout, "builtin") for name, checkout in checkouts.items() if checkout
    }
    print(f"{len(comparison.timed)} notes timed, {len(comparison.warm_up)} to warm up, rounds: {arguments.rounds}.")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.medspacy:
            names, file = builtin_names(YEAR), Path(folder, "names.json")
            file.write_text(json.dumps(names), encoding="utf-8")
            starts[MEDSPACY] = lambda _: started(arguments.medspacy, "side_medspacy.py", file, arguments.splitter)
            print(f"medspaCy has {len(names):,} names of {len({*names.values()}):,} codes, and {arguments.splitter}.")
        for number in range(1, arguments.rounds + 1):
            print(f"Round {number} of {arguments.rounds}", file=sys.stderr)
            caches = Path(folder, str(min(number, arguments.full_rounds)))
            comparison.run_round(starts, caches, is_full=number <= arguments.full_rounds)
    print(f"\n{table(comparison, files)}")


if __name__ == "__main__":
    main()
