"""Tell the user why a first use takes a while."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm.auto import tqdm
from transformers.utils.logging import is_progress_bar_enabled


@contextmanager
def building(what: str, steps: int) -> Iterator[Callable[[str], None]]:
    """Give a function that announces each step on standard error: in a bar on a terminal, and else as a line."""
    title, done = f"Building {what}, which happens once", 0
    is_shown = is_progress_bar_enabled() and sys.stderr is not None
    layout = "{desc} |{bar:12}| {elapsed}{postfix}"
    with tqdm(desc=title, total=steps, bar_format=layout, leave=False, disable=None if is_shown else True) as bar:

        def step(doing: str) -> None:
            nonlocal done
            if not bar.disable:
                bar.n = done
                bar.set_postfix_str(doing)
            elif is_shown:
                print(f"{title} ({done + 1} of {steps}): {doing}.", file=sys.stderr, flush=True)
            done += 1

        yield step
