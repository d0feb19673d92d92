import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st

from taben.app.workbench.desk import Desk
from taben.engine.errors import TabenError
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.geometry import Box
from taben.engine.restoring.values import Character
from taben.projects.store import schema, steps
from taben.projects.store.database import Database
from taben.projects.store.project import Project


def new_project(folder):
    project = Project(folder / "碑 #1?%.taben", create=True)
    return project, project.add_rubbing(
        "'); DROP TABLE steps; --", project.add_source(ScanFile.of("scan", b"0123456789")), 0
    )


def naming(reading):
    return steps.set_characters({0: Character(Box(0, 0, 9, 9), reading)})


def sql(path, statement):
    with closing(sqlite3.connect(path, autocommit=True)) as connection:
        return connection.execute(statement).fetchall()


@given(st.lists(st.sampled_from(["undo", "redo", "reopen", *"甲乙\uf900𤣥"]), max_size=12))
def test_undo_and_redo_act_as_two_stacks_and_survive_reopening(tmp_path_factory, actions):
    project, rubbing = new_project(tmp_path_factory.mktemp("store"))
    done, undone = [], []
    for action in actions:
        if action == "reopen":
            project = Project(project.path)
        elif action in {"undo", "redo"}:
            source, target = (done, undone) if action == "undo" else (undone, done)
            assert getattr(project, action)() == (rubbing.id if source else None)
            target += [source.pop()] if source else []
        else:
            project.record(rubbing.id, naming(action))
            done, undone = [*done, action], []
        assert project.steps(rubbing.id) == [naming(reading) for reading in done]
        assert (project.can_undo, project.can_redo) == (bool(done), bool(undone))
    assert project.rubbings() == [rubbing]


def test_a_source_is_kept_byte_for_byte_and_once(tmp_path, monkeypatch):
    monkeypatch.setattr("taben.engine.imaging.decode.CHUNK", 4)
    project, rubbing = new_project(tmp_path)
    project.add_source(ScanFile.of("again", b"0123456789"))
    assert project.source(rubbing).open().read() == b"0123456789"
    assert sql(project.path, "SELECT count(*) FROM chunks") == [(3,)]


def test_the_record_cannot_be_rewritten(tmp_path):
    project, _ = new_project(tmp_path)
    for statement in ("DELETE FROM chunks", "UPDATE steps SET author = 'nobody'"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            sql(project.path, statement)


def test_a_copy_of_an_open_project_is_whole(tmp_path):
    project, rubbing = new_project(tmp_path)
    project.record(rubbing.id, naming("甲"))
    assert Project(project.path.copy(tmp_path / "copy.taben")).steps(rubbing.id) == [naming("甲")]


def test_a_second_writer_cannot_hide_the_firsts_work(tmp_path):
    first, rubbing = new_project(tmp_path)
    second = Project(first.path)
    first.record(rubbing.id, naming("甲"))
    with pytest.raises(TabenError, match="another program has changed"):
        second.record(rubbing.id, naming("乙"))
    assert second.catch_up()
    second.record(rubbing.id, naming("乙"))
    assert Project(first.path).steps(rubbing.id) == [naming("甲"), naming("乙")]
    assert sql(first.path, "SELECT count(*) FROM steps") == [(3,)]


def test_other_files_and_newer_projects_are_refused_untouched(tmp_path):
    project, _ = new_project(tmp_path)
    sql(project.path, "UPDATE alembic_version SET version_num = '999'")
    sql(tmp_path / "other.db", "CREATE TABLE notes (text)")
    (tmp_path / "scan.png").write_bytes(b"\x89PNG" * 100)
    for path, cause in (
        (project.path, "newer Taben"),
        (tmp_path / "other.db", "not a Taben"),
        (tmp_path / "scan.png", "not a database"),
    ):
        before = path.read_bytes()
        with pytest.raises(TabenError, match=cause):
            Project(path, create=True)
        assert path.read_bytes() == before


def test_the_migrations_build_the_schema(tmp_path):
    with Database(tmp_path / "new.taben", create=True).transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_project_of_format_1_opens_whole(tmp_path):
    project = Project(Path(__file__).with_name("format-1.taben").copy_into(tmp_path))
    desk = Desk(project, *project.rubbings())
    assert desk.scan.pixels.shape == (48, 48, 3)
    assert desk.state.characters == {0: Character(Box(12, 12, 36, 36), "德")}
    [patch] = desk.patches
    assert np.array_equal(patch.area, desk.state.damage[patch.box.slices])
    assert desk.restored[0].provenance["model"] == "cinet"
    assert project.can_redo


def test_a_project_of_format_2_opens_whole(tmp_path):
    project = Project(Path(__file__).with_name("format-2.taben").copy_into(tmp_path))
    desk = Desk(project, *project.rubbings())
    assert (desk.rubbing.stone, project.known_text(desk.rubbing)) == ("碑", "德")
    assert desk.state.characters == {0: Character(Box(8, 8, 40, 40), "德")}
    assert (desk.state.accepted, desk.state.rejected, project.can_redo) == ({2: 0}, {1}, True)
    assert np.array_equal(desk.patches[0].area, desk.state.damage[desk.patches[0].box.slices])


@pytest.mark.parametrize(("number", "sealed"), [("1", None), ("2", True)])
def test_an_old_format_is_migrated_by_the_first_write_and_keeps_every_row(tmp_path, number, sealed):
    def rows(path):
        return {table: sql(path, f"SELECT * FROM {table}") for table in ("sources", "chunks", "steps", "candidates")}

    path = Path(__file__).with_name(f"format-{number}.taben").copy_into(tmp_path)
    old, project = rows(path), Project(path)
    [rubbing] = project.rubbings()
    before = project.steps(rubbing.id)
    assert sql(path, "SELECT * FROM alembic_version") == [(number,)]
    project.redo()
    project.undo()
    project.record(rubbing.id, naming("甲"))
    assert sql(path, "SELECT * FROM alembic_version") == [("3",)]
    for table, now in rows(path).items():
        assert [new[: len(row)] for new, row in zip(now, old[table], strict=False)] == old[table]
    assert Project(path).steps(rubbing.id) == [*before, naming("甲")]
    seals = [holds for kind, _, holds in project.check_seals() if kind == "step"]
    assert seals == [sealed] * len(old["steps"]) + [True]
    with Database(path, create=False).transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        sql(path, "DELETE FROM candidates")


def test_a_migration_that_fails_half_way_leaves_format_1_as_it_was(tmp_path):
    path = Path(__file__).with_name("format-1.taben").copy_into(tmp_path)
    sql(path, "CREATE INDEX ix_candidates_rubbing ON candidates (rubbing)")  # The last thing that it makes.
    before = path.read_bytes()
    with pytest.raises(TabenError, match="cannot write"):
        Project(path).redo()
    assert path.read_bytes() == before


def test_two_programs_can_each_find_format_1_and_write(tmp_path):
    path = Path(__file__).with_name("format-1.taben").copy_into(tmp_path)
    first, second = Project(path), Project(path)
    first.record(1, naming("甲"))
    second.catch_up()
    assert [holds for *_, holds in second.check_seals() if holds is not None] == [True]
    second.record(1, naming("乙"))
    assert Project(path).steps(1)[-2:] == [naming("甲"), naming("乙")]
