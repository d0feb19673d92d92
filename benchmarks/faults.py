"""Kill the window at random moments, and check that no acknowledged step is lost: python -m benchmarks.faults [KILLS]

The window brushes, boxes, types, undoes and redoes without a pause, on one project throughout. It prints the head and
a digest of the state each time it shows the result of an act. After each kill, the project must be sound, hold that
step with that state, and stand at most one act further.
"""

import hashlib
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication

from benchmarks.driver import homes
from taben import resources
from taben.app.gui.launch import start
from taben.app.workbench import boxes, marking, opening, transcribing
from taben.app.workbench.desk import Desk
from taben.engine.imaging.geometry import Box
from taben.engine.restoring.values import Settings
from taben.projects.store.project import Project
from taben.projects.store.steps import State

LONGEST = 0.5
"""Seconds of work before a kill."""


def digest(state: State) -> str:
    return hashlib.sha256(repr(sorted(state.characters.items())).encode() + state.damage.tobytes()).hexdigest()


def act(desk: Desk, dice: random.Random) -> None:
    x, y = dice.randrange(desk.bounds.width - 60), dice.randrange(desk.bounds.height - 60)
    keys = dice.sample([*desk.state.characters], min(1, len(desk.state.characters)))
    choices: list[Callable[[], object]] = [
        lambda: marking.mark(desk, marking.Stroke([(x, y), (y, x)], [9, 20]), erase=dice.random() < 0.5),
        lambda: boxes.draw(desk, Box(x, y, x + 60, y + 60)),
        lambda: transcribing.set_readings(desk, dict.fromkeys(keys, dice.choice("甲乙丙𤣥"))),
        lambda: boxes.remove(desk, [*desk.state.characters][:2]),
        desk.project.undo,
        desk.project.redo,
    ]
    note = dice.randbytes(dice.choice([4, 4, 4, 9000])).hex()
    choices += [partial(transcribing.set_note, desk, key, note) for key in keys]
    dice.choice(choices)()


def work(path: Path, seed: int) -> None:
    window, dice = start(Settings()), random.Random(seed)
    session = window.session

    def go_on(_: object = None) -> None:
        assert session.sheet
        assert session.now.project
        assert session.writable, "the lock of the window that was killed still holds"
        print(session.now.project.head, digest(session.sheet.state), flush=True)
        session.edit(lambda desk: act(desk, dice), go_on)

    def fail(*cause: object) -> None:
        print(*cause, file=sys.stderr)
        os._exit(1)

    sys.excepthook = fail
    session.warned.connect(fail)
    session.opened.connect(go_on)
    window.files.open([path])
    QApplication.exec()


def survives(path: Path, head: int, state: str) -> bool:
    project = Project(path)
    with closing(sqlite3.connect(path)) as connection:
        sound = connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    desk = Desk(project, project.rubbings()[0])
    then, now = ({s.stamp.id: s for s in project.steps(desk.rubbing.id, last)} for last in (head, project.head))
    between = [step for number, step in (then | now).items() if number not in then.keys() & now.keys()]
    desk.reload(head)
    sealed = all(holds for *_, holds in project.check_seals())
    return sound and sealed and digest(desk.state) == state and sum(not s.stamp.joined for s in between) <= 1


def main(kills: int) -> int:
    dice, acts, lost, torn = random.Random(0), 0, 0, 0
    with tempfile.TemporaryDirectory() as folder:
        quiet = homes(folder) | {"QT_QPA_PLATFORM": "offscreen", "PYTHONWARNINGS": "ignore:resource_tracker"}
        quiet["QT_LOGGING_RULES"] = "default.warning=false"
        path = opening.add_paths(Project(Path(folder, "p.taben"), create=True), [resources.SAMPLE]).path
        for seed in range(kills):
            command = [sys.executable, "-m", "benchmarks.faults", str(path), str(seed)]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | quiet) as one:
                assert one.stdout
                said = one.stdout.readline()
                time.sleep(dice.uniform(0, LONGEST))
                assert one.poll() is None, "the window stopped by itself"
                one.kill()
                lines = (said + one.stdout.read()).split("\n")[:-1]
            torn += path.with_name(f"{path.name}-journal").exists()
            head, state = lines[-1].split()
            acts, lost = acts + len(lines) - 1, lost + (not survives(path, int(head), state))
    print(f"{kills} kills, {torn} of them inside a write; {acts:,} acts acknowledged; {lost} lost")
    return int(lost > 0)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        work(Path(sys.argv[1]), int(sys.argv[2]))
    else:
        sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 200))
