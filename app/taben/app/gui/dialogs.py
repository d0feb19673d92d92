"""Asking for files."""

from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_documents_path
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from taben.app.workbench.exporting import export_paths
from taben.engine.imaging.decode import SUFFIXES
from taben.projects.choices import Choices
from taben.projects.imports.inputs import is_address
from taben.projects.store.project import SUFFIX


def ask_to_open(parent: QWidget) -> Path | None:
    return _ask(parent, "Open", "Scans, projects and IIIF manifests", (*SUFFIXES, SUFFIX, ".json"))


def ask_to_attach(parent: QWidget) -> Path | None:
    return _ask(parent, "Import", "Masks and transcriptions", (".png", ".json", ".xml", ".txt"))


def ask_for_address(parent: QWidget) -> str:
    address, confirmed = QInputDialog.getText(parent, "Open a IIIF manifest", f"{'The address of the manifest:':<120}")
    address = address.strip() if confirmed else ""
    return address if not address or is_address(address) else f"https://{address}"


def _ask(parent: QWidget, title: str, kinds: str, suffixes: Sequence[str]) -> Path | None:
    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in suffixes)
    name, _ = QFileDialog.getOpenFileName(parent, title, "", f"{kinds} ({patterns});;All files (*)")
    return Path(name) if name else None


def ask_to_export(parent: QWidget, name: str, choices: Choices) -> Path | None:
    typed, _ = QFileDialog.getSaveFileName(parent, "Export", str(user_documents_path() / name), f"*{choices.suffix}")
    if not typed:
        return None
    path = Path(typed if typed.lower().endswith(choices.suffix) else typed + choices.suffix)
    for unconfirmed in export_paths(path, choices):  # The dialog asked only about the name as typed.
        if unconfirmed != Path(typed) and unconfirmed.exists():
            buttons = QMessageBox.StandardButton
            question = QMessageBox(
                QMessageBox.Icon.Question, "Export", f"Replace {unconfirmed.name}?", buttons.Yes | buttons.No, parent
            )
            question.setTextFormat(Qt.TextFormat.PlainText)
            if question.exec() != buttons.Yes:
                return None
    return path
