import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from ridged.errors import RidgedError
from ridged.store import Store, migrations
from ridged.store.schema import metadata
from tests.support.kept import save


@pytest.fixture
def connection():
    engine = sa.create_engine("sqlite://")
    with engine.begin() as connection:
        yield connection
    engine.dispose()


def definitions(connection):
    """Each table's and index's SQL, with its lines in any order."""
    rows = connection.exec_driver_sql("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL")
    return {name: sorted(line.strip(", \t") for line in sql.splitlines()) for name, sql in rows}


def test_the_migrations_build_what_a_new_store_starts_with(connection, store):
    migrations.upgrade(connection)
    migrated = MigrationContext.configure(connection)
    assert compare_metadata(migrated, metadata) == []
    assert migrated.get_current_revision() == migrations.revisions()[-1]
    assert definitions(connection) == store._database.write(definitions)


def test_a_store_of_an_earlier_release_is_migrated(store, tmp_path, monkeypatch):
    model = save(store)
    later = shutil.copytree(migrations._FOLDER, tmp_path / "later")
    (later / "versions/9999_notes.py").write_text(
        "from alembic import op\n"
        f"revision, down_revision = '9999', '{migrations.revisions()[-1]}'\n"
        "def upgrade(): op.execute('ALTER TABLE models ADD COLUMN note TEXT')\n"
    )
    monkeypatch.setattr(migrations, "_FOLDER", later)
    store.start()
    store.start()
    assert store._database.read(sa.text("SELECT id, note FROM models")) == [(model.id, None)]


def test_a_store_of_a_later_release_is_refused(store, new_store, home):
    with closing(sqlite3.connect(home / "ridged.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(RidgedError, match=r"later release.*Upgrade ridged"):
        new_store().start()


def test_servers_may_start_together(new_store):
    stores = [new_store() for _ in range(6)]
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(Store.start, stores))
    assert [save(store, "churn").version for store in stores] == [1, 2, 3, 4, 5, 6]


def test_a_store_touches_nothing_until_it_is_used(new_store, home):
    new_store().close()
    assert not home.exists()


def test_the_home_is_private(store, home):
    save(store)
    assert len(contents := list(home.iterdir())) == 6
    assert [path for path in (home, *contents) if path.stat().st_mode & 0o077] == []


def test_sqlite_is_set_to_lose_nothing(store):
    settings = {"journal_mode": "wal", "synchronous": 2, "foreign_keys": 1}
    for name, value in settings.items():
        assert store._database.read(sa.text(f"PRAGMA {name}")) == [(value,)]


def test_a_start_does_without_alembic(home):
    script = (
        "import sys; from ridged.store import Location, Store\n"
        "for _ in ('new', 'current'): Store(Location(sys.argv[1])).start()\n"
        "assert 'alembic' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, home], check=True)
