"""Showing a batch's reports, and on a terminal its progress."""

from collections.abc import Iterator

from typer import Exit, echo
lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TextColumn

from taben.engine.progress import watching
lazy from taben.app.workbench.reports import Report

INTERRUPTED = 130


def report_on(reports: Iterator[Report]) -> None:
    console, failed = Console(stderr=True), False
    columns = TextColumn("{task.description}"), BarColumn()
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("", total=1)
    try:
        with watching(lambda doing, share: bar.update(task, description=doing, completed=share)):
            while True:
                with bar:
                    bar.update(task, description="Working", completed=0)
                    if not (report := next(reports, None)):
                        break
                failed |= report.failed
                aside = report.failed or report.notice
                echo(f"taben: {report.text}" if aside else report.text, err=aside)
    except KeyboardInterrupt:
        echo("taben: stopped; what was reported above is complete", err=True)
        raise Exit(INTERRUPTED) from None
    raise Exit(int(failed))
