"""What commands show. Results go to standard output, and all else to standard error."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING

from harken.results import Progress, Result, no_progress

if TYPE_CHECKING:
    from harken.metrics.intervals import Interval


def one_line(text: str) -> str:
    """Text with its control characters spelled out, so that a terminal only shows it."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", lambda match: repr(match[0])[1:-1], text)


def complain(message: str) -> None:
    """Put one line on standard error."""
    print(f"harken: {one_line(message)}", file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    """Put one line of JSON on standard output."""
    print(json.dumps(value, ensure_ascii=False))


def result_record(result: Result) -> dict[str, object]:
    """A result of at least one word, ready for JSON. Its confidence is its weakest word's."""
    return {
        "text": result.text,
        "start": result.words[0].start,
        "end": result.words[-1].end,
        "confidence": min(word.confidence for word in result.words),
        **asdict(result),
    }


def percent(share: "Interval") -> str:
    """A share and its interval, in words."""
    return f"{share.value:.1%} (95% interval {share.low:.1%} to {share.high:.1%})"


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Yield a callback that draws a bar for the current stage, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import progress as rich
    from rich.console import Console

    bars = rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeRemainingColumn(),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True),
        transient=True,
        # Rich sends redirected results to its own console, which would empty a pipe or a file.
        redirect_stdout=sys.stdout.isatty(),
    )

    def show(stage: str, done: int, total: int) -> None:
        stage, tasks = one_line(stage), bars.tasks
        if tasks and tasks[-1].description == stage:
            bars.update(tasks[-1].id, completed=done, total=total or None)
            return
        for task in tasks:
            bars.update(task.id, visible=False)
        bars.add_task(stage, completed=done, total=total or None)

    with bars:
        yield show
