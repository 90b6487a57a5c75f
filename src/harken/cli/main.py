"""The `harken` command: its subcommands, and how it ends."""

import atexit
import gc
import io
import os
import sys

import typer

from harken.cli import (
    classify,
    demo,
    evaluate,
    experiment,
    experiment_masks,
    export,
    info,
    listen,
    recognize,
    serve,
    studio,
    train,
)
from harken.cli.output import complain
from harken.errors import HarkenError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

for command in (
    demo.demo,
    train.train,
    classify.classify,
    recognize.recognize,
    listen.listen,
    evaluate.evaluate,
    info.info,
    export.export,
    serve.serve,
    studio.studio,
):
    app.command()(command)
experiment.app.command()(experiment_masks.masks)
app.add_typer(experiment.app, name="experiment")


@app.callback()
def _start(context: typer.Context) -> None:
    """Teach a computer voice commands, wake words and sounds from five recordings each."""
    # harken spreads its own work over the cores, where BLAS threads would only spin. NumPy's
    # wheels read the first name. PyTorch reads the others, so commands that can train leave them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if context.invoked_subcommand not in {"train", "experiment"}:
        os.environ.setdefault("MKL_NUM_THREADS", "1")
        os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")


def main() -> None:
    """Run the command line. Typer itself ends quietly on Ctrl-C and on a closed pipe."""
    # Imports make many objects and no garbage. Searching them took a quarter of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    try:
        app(prog_name="harken")
    except HarkenError as error:
        complain(str(error))
        sys.exit(1)
    except MemoryError:
        complain("there is not enough memory")
        sys.exit(1)
    except OSError as error:
        complain(f"{error.filename or 'cannot go on'}: {(error.strerror or str(error)).lower()}")
        # Output that could not be written would fail again, with a traceback, as Python exits.
        sys.stdout = io.StringIO()
        sys.exit(1)
