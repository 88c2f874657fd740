"""Keep Python's cycle collector out of work that makes many small objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY = 20_000  # Objects. So many that stay soon bring on a full collection.


@contextmanager
def collector_paused(is_loading: bool = False) -> Iterator[None]:
    """It would scan those objects again and again, with all of torch's, to free none. It catches up afterwards.

    With `is_loading` it catches up at once. Otherwise that pause, as long as thirty notes, would fall on an early note.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if is_loading and gc.get_count()[0] > _MANY:
                gc.collect()
            gc.enable()
