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


class Database:
    """Keeps no connection open, and uses SQLite's rollback journal, so an open project can be copied."""

    def __init__(self, path: Path, *, create: bool) -> None:
        self.path = path
        with naming(path):
            if create:
                path.parent.mkdir(parents=True, exist_ok=True)
            else:
                path.stat()
        self._engine = create_engine(
            URL.create("sqlite", database=str(path.absolute())),
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",  # Python's driver would not put a migration's DDL in the transaction.
        )
        with self.transaction() as connection:
            revision = self._revision(connection, create=create)
        if revision != REVISION:
            self._migrate()

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Connection]:
        """All or nothing. A full disk, a lock or a damaged file becomes one line that names the project."""
        try:
            with self._engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA foreign_keys = ON")
                connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
                connection.exec_driver_sql("COMMIT")  # Closing without this rolls back.
        except DBAPIError as error:
            raise TabenError(
                f"{self.path}: cannot {'write' if write else 'read'} the project ({error.orig})"
            ) from error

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
        with self.transaction(write=True) as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
            command.upgrade(config, REVISION)
            connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
