"""Pasting a known text, finding a character by its components, and keeping the corpus."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QPushButton,
    QWidget,
)

from taben.app.gui.dialogs.dialog import Buttons, Dialog
from taben.app.gui.widgets import column, glyph_font, plain_label, row
from taben.app.workbench import lookups
from taben.app.workbench.wording import tr
from taben.app.workbench.worker import Worker
from taben.engine.text.books import carved
from taben.engine.text.components import with_components
from taben.projects.corpus.consulting import LONGEST_TEXT
from taben.projects.corpus.index import Shelved


class KnownText(Dialog):
    def __init__(self, parent: QWidget, text: str) -> None:
        super().__init__(parent, tr("Known text"), Buttons.Ok | Buttons.Cancel)
        self.text = QPlainTextEdit(tabChangesFocus=True)
        self.text.setFont(glyph_font(18))
        told = tr("Paste the text, punctuated or not. It is aligned to this rubbing, and kept for the stone's others.")
        self.setLayout(column(plain_label(told), self.text, row(self.status, self.buttons), margin=12))
        self.text.textChanged.connect(self._count)
        self.text.setPlainText(text)
        self.resize(560, 420)

    def _count(self) -> None:
        count = len(carved(text := self.text.toPlainText()))
        self.status.setText(tr("Characters: {count:,} of at most {most:,}", count=count, most=LONGEST_TEXT))
        self.buttons.button(Buttons.Ok).setEnabled(0 < count <= LONGEST_TEXT or not text.strip())


class Components(Dialog):
    picked = Signal(str)

    def __init__(self, parent: QWidget, librarian: Worker) -> None:
        super().__init__(parent, tr("Find by component"), Buttons.Cancel)
        self._librarian, self.parts = librarian, QLineEdit(placeholderText=tr("Components, such as 氵每"))
        self.found = QListWidget()
        self.found.setViewMode(QListWidget.ViewMode.IconMode)
        self.found.setGridSize(QSize(46, 46))
        self.found.setMovement(QListWidget.Movement.Static)
        self.found.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.found.setFont(glyph_font(28))
        self.setLayout(column(self.parts, self.found, row(self.status, self.buttons), margin=12))
        self.parts.textChanged.connect(self._search)
        self.found.itemClicked.connect(self._pick)
        self.found.itemActivated.connect(self._pick)
        self.resize(520, 400)

    def _search(self, parts: str) -> None:
        self.status.setText(tr("Searching…"))
        self.lane.supersede(partial(self._librarian.call, with_components, parts), self._list)

    def _list(self, found: list[str]) -> None:
        self.found.clear()
        self.found.addItems(found)
        self.status.setText("" if found else tr("No character has these components."))

    def _pick(self, item: QListWidgetItem) -> None:
        if self.isVisible():
            self.accept()
            self.picked.emit(item.text())


class Corpus(Dialog):
    def __init__(self, parent: QWidget, librarian: Worker) -> None:
        super().__init__(parent, tr("Corpus"), Buttons.Close)
        self._librarian, self.books, self.encoding = librarian, QListWidget(), QComboBox(editable=True)
        self.encoding.addItems(["utf-8", "gb18030", "big5"])
        self.encoding.setToolTip(tr("The encoding of text files"))
        files, folder = QPushButton(tr("Add files…")), QPushButton(tr("Add a folder…"))
        self.remove = QPushButton(tr("Remove"))
        told = plain_label(tr("Pages are read against these books: plain text, or zips from Kanripo."))
        adding = row(files, folder, self.encoding, None, self.remove)
        self.setLayout(column(told, self.books, adding, row(self.status, self.buttons), margin=12))
        files.clicked.connect(lambda: self.add(*QFileDialog.getOpenFileNames(self, "", "", "*.txt *.zip")[0]))
        folder.clicked.connect(lambda: self.add(QFileDialog.getExistingDirectory(self)))
        self.remove.clicked.connect(self._remove)
        self.resize(600, 420)
        self._change()

    def add(self, *names: str) -> None:
        encoding = self.encoding.currentText()
        self._change(*(partial(lookups.add_books, Path(name), encoding) for name in names if name))

    def _remove(self) -> None:
        if item := self.books.currentItem():
            self._change(partial(lookups.remove_book, item.data(Qt.ItemDataRole.UserRole)))

    def _change(self, *changes: Callable[[], None]) -> None:
        self.status.setText(working := tr("Working…"))
        for change in changes:
            self.lane.run(partial(self._librarian.call, change))
        self.lane.run(partial(self._librarian.call, lookups.books), partial(self._list, working))

    def _list(self, working: str, books: list[Shelved]) -> None:
        self.books.clear()
        for book in books:
            text = tr("{title} ({key}), characters: {count:,}", title=book.title, key=book.key, count=book.characters)
            QListWidgetItem(text, self.books).setData(Qt.ItemDataRole.UserRole, book.key)
        if self.status.text() == working:  # An error stays on show.
            self.status.clear()
