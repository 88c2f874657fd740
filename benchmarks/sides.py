"""Run each side of a comparison in a process of its own, on one thread, and let them take turns.

A side is a script that passes its functions to `serve`. This file needs only the standard library, since a side may
run in another environment.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

FOLDER = Path(__file__).resolve().parent
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")


class Timed(NamedTuple):
    seconds: float
    answer: Any


Side = Callable[..., Timed]  # It takes the name of a function that the side serves, and that function's arguments.


def serve(*functions: Callable[..., Any]) -> None:
    """Answer the requests on standard input. Only the call is timed, not the sending."""
    by_name = {function.__name__: function for function in functions}
    answers, sys.stdout = sys.stdout, sys.stderr  # What a library prints is no answer.
    for line in sys.stdin:
        name, arguments, options = json.loads(line)
        start = time.perf_counter()
        answer = by_name[name](*arguments, **options)
        print(json.dumps([time.perf_counter() - start, answer]), file=answers, flush=True)


@contextmanager
def started(python: str | Path, script: str, *arguments: str | Path, **environment: str) -> Iterator[Side]:
    """Start a script of this folder. It may still be setting itself up: its first answer waits for that."""
    command, pipe = [python, FOLDER / script, *arguments], subprocess.PIPE
    with subprocess.Popen(command, env=os.environ | _ONE_THREAD | environment, stdin=pipe, stdout=pipe) as process:

        def ask(name: str, /, *arguments: Any, **options: Any) -> Timed:
            assert process.stdin and process.stdout
            if process.poll() is None:
                process.stdin.write(json.dumps([name, arguments, options]).encode() + b"\n")
                process.stdin.flush()
            if not (line := process.stdout.readline()):
                raise SystemExit(f"{script} stopped under {python}: its error is above.")
            return Timed(*json.loads(line))

        try:
            yield ask
        finally:
            process.kill()  # Freeing a large model object by object takes seconds.


def checkout_side(checkout: Path, model: str, cache: str | Path) -> AbstractContextManager[Side]:
    """Start the `hf_icd` of a checkout, for a model's folder or `"builtin"`."""
    if not (checkout / "hf_icd" / "__init__.py").exists():
        raise SystemExit(f"{checkout} holds no hf_icd package: give the top folder of a checkout.")
    return started(sys.executable, "side_hf_icd.py", model, PYTHONPATH=str(checkout), HF_ICD_CACHE=str(cache))


def in_turns(sides: Sequence[Side], name: str, items: Sequence[Any], size: int) -> list[Timed]:
    """Give each side every item once, a few at a time, so that a change in the machine's speed hits all sides.

    Returns:
        For each side, its seconds in all and its answer for each item.
    """
    turns = [[side(name, items[first : first + size]) for side in sides] for first in range(0, len(items), size)]
    return [
        Timed(sum(turn.seconds for turn in own), [answer for turn in own for answer in turn.answer])
        for own in zip(*turns, strict=True)
    ]
