"""The `taben` command. Each command imports what it needs lazily, so that `--help` is quick."""

import atexit
import gc
import os
import sys

import typer

from taben.app.cli import (
    collate,
    concordance,
    corpus,
    doctor,
    evaluate,
    export,
    import_scans,
    learn,
    log,
    open_window,
    read,
    restore,
    self_test,
    train,
    verify,
    weigh,
)
from taben.engine.errors import TabenError

app = typer.Typer(
    help="Read and restore damaged rubbings of Chinese steles. With no command, the window opens.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("open")(open_window.open_window)
app.command("import")(import_scans.import_scans)
app.command()(read.read)
app.command()(restore.restore)
app.command()(collate.collate)
app.command()(weigh.weigh)
app.command()(self_test.self_test)
app.command()(concordance.concordance)
app.command()(learn.learn)
app.command()(export.export)
app.command()(log.log)
app.command()(verify.verify)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(doctor.doctor)
app.add_typer(corpus.app, name="corpus")


@app.callback(invoke_without_command=True)
def _default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        open_window.open_window()


def _leave() -> None:
    """Taking torch's objects apart takes a second. Only Triton, which training loads, insists on it."""
    if "triton" not in sys.modules:
        gc.freeze()


def main() -> None:
    # Importing torch makes a million lasting objects. They need not be sifted so often as they come.
    gc.set_threshold(50_000)
    atexit.register(_leave)
    # NumPy's products are small, and its idle threads would spin on the cores that torch needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except TabenError as error:
        sys.exit(f"taben: {error}")
