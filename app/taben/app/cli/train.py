"""`taben train`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo
lazy from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from taben.app.cli.options import Device, Seed
from taben.app.cli.reporting import INTERRUPTED
from taben.engine.errors import TabenError
from taben.engine.files import files_in, naming
lazy from taben.engine.imaging.encode import write_image
lazy from taben.engine.imaging.scan import Scan
lazy from taben.engine.networks.device import choose_device
lazy from taben.engine.networks.presets import PRESETS
lazy from taben.engine.training.fragments import prepare_bones
lazy from taben.engine.training.loop import Trainer
lazy from taben.engine.training.models import open_trainer, starting_weights
lazy from taben.engine.training.pack import Stored
lazy from taben.engine.training.prepare import Sources, prepare
lazy from taben.engine.training.texts import prepare_text

PACKS = {"language": "text.npz", "orpaint": "bones.npz"}


def train(
    model: Annotated[str, Argument(help="encoders, cinet, layout, language, grm, ciri or orpaint.")],
    *,
    out: Annotated[Path, Option(help="The run's folder. A run that is there already goes on.")] = Path("runs"),
    minutes: Annotated[float, Option(min=0, help="The time box for the whole run, earlier sittings included.")] = 60,
    preset: Annotated[str, Option(help="compact, or large for a GPU.")] = "compact",
    font: Annotated[list[Path] | None, Option(help="A font, or an .npz of a font's glyphs. Repeatable.")] = None,
    glyphs: Annotated[list[Path] | None, Option(help="A folder or .npz of labelled glyphs. Repeatable.")] = None,
    simplified: Annotated[
        list[Path] | None, Option(help="As --glyphs, or a font, with traditional glyphs under simplified labels.")
    ] = None,
    pages: Annotated[
        list[Path] | None, Option(help="A folder of scans, each with a readings file. Repeatable.")
    ] = None,
    bones: Annotated[
        list[Path] | None, Option(help="A folder of oracle-bone rubbings, for orpaint. Repeatable.")
    ] = None,
    text: Annotated[
        list[Path] | None, Option(help="Text files, Kanripo zips or a folder of them, to rank characters or to learn.")
    ] = None,
    leave_out: Annotated[
        list[Path] | None, Option(help="Readings or text files whose passages the language model must not learn.")
    ] = None,
    favour: Annotated[
        list[str] | None, Option(help="Part of the name of hands to draw three times as often. Repeatable.")
    ] = None,
    characters: Annotated[int, Option(min=2, help="How many of the commonest characters to learn.")] = 8000,
    pack: Annotated[
        Path | None,
        Option(help="The training material; made if missing.  [default: OUT/pack.npz, text.npz or bones.npz]"),
    ] = None,
    start: Annotated[Path | None, Option(help="Weights to begin from.  [default: the shipped ones]")] = None,
    batch: Annotated[int | None, Option(min=2, help="Samples to a step. A GPU wants several hundred.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Begin from random weights.")] = False,
    compiled: Annotated[
        bool, Option("--compile", help="Use torch.compile: needs a C++ compiler, and a few minutes.")
    ] = False,
    device: Device = "auto",
    seed: Seed = 0,
) -> None:
    """Train a model, or go on training it."""
    choose_device(device)
    weights = starting_weights(model, preset, out, start, fresh=fresh)
    pack = pack or out / PACKS.get(model, "pack.npz")
    texts = [file for path in text or () for file in (files_in(path) if path.is_dir() else [path])]
    sources = Sources(
        font or (),
        glyphs or (),
        simplified or (),
        pages or (),
        texts,
        characters,
        favour or (),
        leave_out or (),
        bones or (),
    )
    if not pack.exists():
        echo(f"Preparing {pack}")
        _prepared(model, sources, preset).save(pack)
    elif sources != Sources(texts=[]) and sources.listed() != Stored.load(pack).sources.item():
        raise TabenError(f"{pack}: was made from other material; choose another --out or --pack")
    trainer = open_trainer(model, pack, out, weights, preset=preset, device=device, seed=seed, batch=batch)
    echo(f"Training {model} ({preset}) on {trainer.device}")
    try:
        _watch(trainer, minutes, out, compiled=compiled)
    except KeyboardInterrupt:
        trainer.save()
        echo(f"Stopped. The same command goes on from here. Weights so far: {trainer.weights_path}")
        raise Exit(INTERRUPTED) from None
    spent = f"{trainer.run.seconds / 60:.1f} minutes"
    echo(
        f"Weights after {spent}: {trainer.weights_path}"
        if trainer.run.steps
        else "Nothing was trained: the time box is 0"
    )


def _prepared(model: str, sources: Sources, preset: str) -> Stored:
    if model == "language":
        return prepare_text(sources)
    return prepare_bones(sources) if model == "orpaint" else prepare(sources, PRESETS[preset].tile)


def _watch(trainer: Trainer, minutes: float, out: Path, *, compiled: bool) -> None:
    model = trainer.recipe.model
    with Progress(BarColumn(), TimeRemainingColumn(), TextColumn("{task.description}")) as bar:
        task = bar.add_task("", total=60 * minutes, completed=int(trainer.run.seconds))
        for progress in trainer.train(minutes, compiled=compiled):
            run = progress.run
            bar.update(task, completed=run.seconds, description=f"{run.samples:,} samples, loss {progress.loss:.3f}")
            if progress.sheet is not None:
                write_image(
                    out / "sheets" / f"{model}-{run.steps:07}.png", Scan(progress.sheet[..., None]), generated=True
                )
            if progress.reviewed:
                with naming(log := out / f"{model}-figures.jsonl"), log.open("a", encoding="utf-8") as file:
                    print(json.dumps(asdict(run)), file=file)
                figures = ", ".join(f"{name} {value:.3f}" for name, value in run.figures.items())
                bar.console.print(f"{run.seconds / 60:5.1f} min: {figures}", markup=False, soft_wrap=True)
