"""Asking for files."""

from pathlib import Path

from platformdirs import user_documents_path
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from taben.app.workbench.desk import export_paths
from taben.engine.imaging.decode import SUFFIXES
from taben.projects.store.project import SUFFIX

MARKED = "Plate, with supplied strokes marked (*.png)"
UNMARKED = "Unmarked image, with its mask (*.png)"


def ask_to_open(parent: QWidget) -> Path | None:
    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in (*SUFFIXES, SUFFIX))
    name, _ = QFileDialog.getOpenFileName(
        parent, "Open a scan or a project", "", f"Scans and projects ({patterns});;All files (*)"
    )
    return Path(name) if name else None


def ask_to_export(parent: QWidget, name: str) -> tuple[Path, bool] | None:
    """Where to write, and whether to mark what was supplied."""
    suggested = str(user_documents_path() / f"{name}-restored.png")
    typed, kind = QFileDialog.getSaveFileName(parent, "Export", suggested, f"{MARKED};;{UNMARKED}")
    if not typed:
        return None
    path, marked = Path(typed if typed.lower().endswith(".png") else f"{typed}.png"), kind != UNMARKED
    for unconfirmed in export_paths(path, marked=marked):  # The dialog asked only about the name as typed.
        if unconfirmed != Path(typed) and unconfirmed.exists():
            buttons = QMessageBox.StandardButton
            question = QMessageBox(
                QMessageBox.Icon.Question, "Export", f"Replace {unconfirmed.name}?", buttons.Yes | buttons.No, parent
            )
            question.setTextFormat(Qt.TextFormat.PlainText)
            if question.exec() != buttons.Yes:
                return None
    return path, marked
