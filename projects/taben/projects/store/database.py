"""Opening a project's SQLite file, bringing it to the current format, and transactions on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError
lazy from alembic import command
lazy from alembic.config import Config

from taben.engine.errors import TabenError
from taben.engine.files import naming
from taben.projects.store.schema import APPLICATION_ID, REVISION

PATIENCE = 30
"""Seconds to wait for another writer, which may be storing a large scan."""
ADVICE = {
    "SQLITE_FULL": "the disk is full; make room and try again",
    "SQLITE_READONLY": "the file or its folder is read-only; copy it elsewhere to work on it",
    "SQLITE_READONLY_DIRECTORY": "its folder is read-only; copy it elsewhere to work on it",
    "SQLITE_BUSY": "another program is using it; try again",
}


class Database:
    """Keeps no connection open, and uses SQLite's rollback journal, so an open project can be copied.

    An older format is read as it is, and migrated before the first write.
    """

    def __init__(self, path: Path, *, create: bool) -> None:
        self.path = path
        self.read_only: str | None = None
        """Why nothing may be written, if so."""
        with naming(path):
            if create:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.open("ab").close()  # SQLite would not say why it cannot.
            else:
                path.stat()
        self._engine = create_engine(
            URL.create("sqlite", database=f"{path.absolute().as_uri()}?mode=rw", query={"uri": "true"}),
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",  # Python's driver would not put a migration's DDL in the transaction.
            connect_args={"timeout": PATIENCE},
        )
        with self.transaction() as connection:
            self.revision = self._revision(connection, create=create)
        if not self.revision:
            self._migrate()

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Connection]:
        """All or nothing. A full disk, a lock or a damaged file becomes one line that names the project."""
        if write and self.read_only:
            raise TabenError(f"{self.path}: {self.read_only}")
        if write and self.revision != REVISION:
            self._migrate()
        with self._begun(write=write) as connection:
            yield connection

    @contextmanager
    def _begun(self, *, write: bool) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA foreign_keys = ON")
                connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
                connection.exec_driver_sql("COMMIT")  # Closing without this rolls back.
        except DBAPIError as error:
            cause = ADVICE.get(getattr(error.orig, "sqlite_errorname", ""), error.orig)
            raise TabenError(f"{self.path}: cannot {'write' if write else 'read'} the project ({cause})") from error

    def _revision(self, connection: Connection, *, create: bool) -> str | None:
        if create and not connection.exec_driver_sql("SELECT count(*) FROM sqlite_schema").scalar():
            return None
        if connection.exec_driver_sql("PRAGMA application_id").scalar() != APPLICATION_ID:
            raise TabenError(f"{self.path}: not a Taben project")
        revision: str = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one()
        if int(revision) > int(REVISION):
            raise TabenError(f"{self.path}: written by a newer Taben (format {revision}); upgrade Taben to open it")
        return revision

    def _migrate(self) -> None:
        with self._begun(write=True) as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
            command.upgrade(config, REVISION)
            connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
        self.revision = REVISION
