import sys
from collections.abc import Iterator
from contextlib import contextmanager

from hindbrain.operations.indexing import Progress, no_progress


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar for each stage, on stderr, and only on a terminal."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import progress
    from rich.console import Console

    bars = progress.Progress(console=Console(stderr=True), transient=True)
    tasks: dict[str, progress.TaskID] = {}

    def report(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage, total=total)
        bars.update(tasks[stage], completed=done, total=total)
        # Stopping between stages leaves the line free for a model download's own bar.
        if done < total:
            bars.start()
        else:
            bars.stop()

    try:
        yield report
    finally:
        bars.stop()
