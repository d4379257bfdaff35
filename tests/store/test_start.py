import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from typer.testing import CliRunner

from ridged.cli import app
from ridged.errors import RidgedError
from ridged.store import Store, migrations
from ridged.store.records import DEFAULT_OWNER
from ridged.store.schema import metadata
from tests.support.kept import LOCAL, REMOTE, add, assert_is_rents, save

_CATALOGUE = """
SELECT concat_ws(' ', table_name, column_name, data_type, is_nullable, collation_name)
FROM information_schema.columns WHERE table_schema = current_schema()
UNION SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema()
UNION SELECT conname || pg_get_constraintdef(oid)
FROM pg_constraint WHERE connamespace = current_schema()::regnamespace
"""


def definitions(connection):
    """Of each table and index, in any order."""
    if connection.dialect.name == "postgresql":
        return set(connection.exec_driver_sql(_CATALOGUE))
    rows = connection.exec_driver_sql("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL")
    return {name: sorted(line.strip(", \t") for line in sql.splitlines()) for name, sql in rows}


def refusal(home, **settings):
    """What `ridged worker` says when it cannot start, on one line."""
    env = {f"RIDGED_{name.upper()}": value for name, value in settings.items()}
    with patch("ridged.jobs.logs.configure"):  # it would outlast the runner's streams
        result = CliRunner().invoke(app, ["worker"], env=env | {"RIDGED_HOME": str(home)})
    assert result.exit_code == 2
    return " ".join(result.output.replace("│", " ").split())


def test_the_migrations_build_what_a_new_store_starts_with(store):
    def compare(connection):
        new = definitions(connection)
        metadata.drop_all(connection)
        connection.exec_driver_sql("DROP TABLE alembic_version")
        migrations.upgrade(connection)
        migrated = MigrationContext.configure(connection)
        assert compare_metadata(migrated, metadata) == []
        assert migrated.get_current_revision() == migrations.revisions()[-1]
        assert definitions(connection) == new

    store._database.write(compare, lock=None)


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


def test_a_store_of_a_later_release_is_refused(store, new_store):
    store._database.change(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(RidgedError, match=r"later release.*Upgrade ridged"):
        new_store().start()


def test_servers_may_start_together(new_store):
    stores = [new_store() for _ in range(6)]
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(Store.start, stores))
    assert [save(store, "churn").version for store in stores] == [1, 2, 3, 4, 5, 6]


def test_another_database_may_not_sweep_the_datasets(store, new_store, home, postgres):
    dataset_id = add(store)
    with pytest.raises(RidgedError, match="belong to another database"):
        new_store(home, database_url=postgres.new_url()).start()
    assert_is_rents(store.datasets.open(DEFAULT_OWNER, dataset_id))


@REMOTE
def test_a_replica_without_the_bucket_is_refused(store, new_store):
    with pytest.raises(RidgedError, match="same RIDGED_BLOB_URL"):
        new_store(blob_url=None).start()


@REMOTE
@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg"])
def test_the_url_has_other_spellings(store, started, urls, scheme):
    other = started(database_url=urls["database_url"].replace("postgresql", scheme, 1))
    assert [save(own, "churn").version for own in (store, other)] == [1, 2]


@pytest.mark.parametrize(
    ("setting", "url"),
    [
        ("database_url", "hunter2"),
        ("database_url", "mysql://ana:hunter2@127.0.0.1/ridged"),
        ("database_url", "postgresql://ana:a@hunter2@127.0.0.1/ridged"),
        ("database_url", "postgresql://ana:hunter2/ridged"),
        ("blob_url", "s3://ana:hunter2@ridged"),
        ("blob_url", "s3://ridged?secret=hunter2"),
        ("blob_url", "memory:///hunter2"),
    ],
)
def test_a_bad_url_is_refused_and_not_shown(home, setting, url):
    said = refusal(home, **{setting: url})
    assert f"RIDGED_{setting.upper()} must be as" in said
    assert "hunter2" not in said


@REMOTE
def test_a_wrong_password_is_refused_and_not_shown(home, urls, postgres, monkeypatch):
    wrong = urls["database_url"].replace(postgres.secret, "hunter2")
    about_database = refusal(home, **urls | {"database_url": wrong})
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
    about_bucket = refusal(home, **urls)
    assert "The database does not answer, or refuses" in about_database
    assert "The object store does not answer, or refuses" in about_bucket
    assert "hunter2" not in about_database + about_bucket


def test_a_missing_driver_is_named(home, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert ".[postgres]" in refusal(home, database_url=f"postgresql:///ridged?host={home}")


def test_a_store_touches_nothing_until_it_is_used(new_store, home):
    new_store(home).close()
    assert not home.exists()


@LOCAL
def test_the_home_is_private(store, home):
    save(store)
    assert len(contents := list(home.iterdir())) == 7
    assert [path for path in (home, *contents) if path.stat().st_mode & 0o077] == []


@LOCAL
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
