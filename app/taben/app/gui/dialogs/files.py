"""Asking for files."""

from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_documents_path
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from taben.app.workbench.wording import tr
from taben.engine.files import safe_name
from taben.engine.imaging.decode import SUFFIXES
from taben.projects.choices import Choices
from taben.projects.imports.inputs import is_address
from taben.projects.store.project import SUFFIX
lazy from taben.app.workbench import printing
lazy from taben.app.workbench.exporting import export_paths


def ask_to_open(parent: QWidget) -> list[Path]:
    kinds = _kinds(tr("Scans, projects and IIIF manifests"), (*SUFFIXES, SUFFIX, ".json"))
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, tr("Open"), "", kinds)[0]]


def ask_to_add(parent: QWidget) -> list[Path]:
    kinds = _kinds(tr("Scans and IIIF manifests"), (*SUFFIXES, ".json"))
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, tr("Add scans"), "", kinds)[0]]


def ask_for_folder(parent: QWidget) -> list[Path]:
    return [Path(name)] if (name := QFileDialog.getExistingDirectory(parent)) else []


def ask_to_attach(parent: QWidget) -> Path | None:
    kinds = _kinds(tr("Masks and transcriptions"), (".png", ".json", ".xml", ".txt"))
    return Path(name) if (name := QFileDialog.getOpenFileName(parent, tr("Import"), "", kinds)[0]) else None


def ask_for_address(parent: QWidget) -> list[str]:
    address, confirmed = QInputDialog.getText(parent, "IIIF", f"{tr('The address of the manifest:'):<120}")
    address = address.strip() if confirmed else ""
    return [address if is_address(address) else f"https://{address}"] if address else []


def ask_for_new_project(parent: QWidget) -> Path | None:
    start, unasked = str(user_documents_path()), QFileDialog.Option.DontConfirmOverwrite  # It never replaces a file.
    typed, _ = QFileDialog.getSaveFileName(parent, tr("New project"), start, f"*{SUFFIX}", options=unasked)
    return _ending(typed, SUFFIX) if typed else None


def ask_to_export(parent: QWidget, name: str, choices: Choices) -> Path | None:
    typed, _ = QFileDialog.getSaveFileName(
        parent, tr("Export"), str(user_documents_path() / name), f"*{choices.suffix}"
    )
    if not typed:
        return None
    paths = export_paths(_ending(typed, choices.suffix), choices)
    return paths[0] if _may_replace(parent, paths, typed) else None


def ask_for_plate(parent: QWidget, name: str) -> Path | None:
    """Its suffix gives its format, and with none it is a PDF."""
    start, kinds = user_documents_path() / f"{safe_name(name)}.pdf", " ".join(f"*{end}" for end in printing.SUFFIXES)
    if not (typed := QFileDialog.getSaveFileName(parent, tr("Export"), str(start), kinds)[0]):
        return None
    path = Path(typed) if typed.lower().endswith(printing.SUFFIXES) else _ending(typed, ".pdf")
    return path if _may_replace(parent, [path], typed) else None


def _may_replace(parent: QWidget, paths: Sequence[Path], typed: str) -> bool:
    for unconfirmed in paths:
        if unconfirmed != Path(typed) and unconfirmed.exists():  # The dialog asked only about the name as typed.
            buttons, text = QMessageBox.StandardButton, tr("Replace {name}?", name=unconfirmed.name)
            question = QMessageBox(QMessageBox.Icon.Question, tr("Export"), text, buttons.Yes | buttons.No, parent)
            question.setTextFormat(Qt.TextFormat.PlainText)
            if question.exec() != buttons.Yes:
                return False
    return True


def _ending(typed: str, suffix: str) -> Path:
    return Path(typed if typed.lower().endswith(suffix) else typed + suffix)


def _kinds(name: str, suffixes: Sequence[str]) -> str:
    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in suffixes)
    return f"{name} ({patterns});;{tr('All files')} (*)"
