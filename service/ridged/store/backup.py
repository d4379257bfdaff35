"""A store as one tar file: the database, and the tables that it names."""

import os
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path
from tempfile import NamedTemporaryFile

from ridged.errors import RidgedError
from ridged.store.blobs import LABEL
from ridged.store.home import Home, sync
from ridged.store.records import Location


def back_up(location: Location, target: Path) -> None:
    """Servers may go on working meanwhile. The file appears whole or not at all."""
    home = _own_home(location)
    if not home.database.exists():
        raise RidgedError(f"There is no store in {home.path}. Set RIDGED_HOME to the service's.")
    if target.exists():
        raise RidgedError(f"{target} exists. Name a new file.")
    with home.scratch() as scratch, NamedTemporaryFile(dir=target.parent) as file:
        _snapshot(home, copy := Home(str(scratch)))
        with tarfile.open(fileobj=file, mode="w") as archive:
            for part in (copy.datasets, copy.database):
                archive.add(part, part.name)
        file.flush()
        sync(Path(file.name))
        os.link(file.name, target)
    sync(target.parent)


def restore(location: Location, source: Path) -> None:
    """The database comes last, so a restore that is cut short can be run again."""
    home = _own_home(location)
    if home.database.exists():
        raise RidgedError(f"{home.path} already holds a store. Set RIDGED_HOME to a new folder.")
    home.create()
    with home.scratch() as scratch:
        copy = Home(str(scratch))
        try:
            with tarfile.open(source) as archive:
                archive.extractall(scratch, filter="data")
        except tarfile.TarError, EOFError:
            raise _not_a_backup(source) from None
        if not (copy.database.is_file() and copy.datasets.is_dir()):
            raise _not_a_backup(source)
        sync(*scratch.rglob("*"))
        for table in copy.datasets.iterdir():
            if not (home.datasets / table.name).exists():
                table.rename(home.datasets / table.name)
        copy.database.chmod(0o600)
        copy.database.rename(home.database)
        sync(home.datasets, home.path)


def _snapshot(home: Home, copy: Home) -> None:
    """Tables never change, so links to their files are as good as copies."""
    copy.datasets.mkdir()
    shutil.copy(home.datasets / LABEL, copy.datasets)
    with (
        closing(sqlite3.connect(home.database)) as live,
        closing(sqlite3.connect(copy.database, isolation_level=None)) as database,
    ):
        live.backup(database)
        for (key,) in database.execute("SELECT id FROM datasets").fetchall():
            exists = "SELECT 1 FROM datasets WHERE id = ?"
            try:
                shutil.copytree(home.datasets / key, copy.datasets / key, copy_function=os.link)
            except OSError:
                if live.execute(exists, [key]).fetchall():
                    raise
            if not live.execute(exists, [key]).fetchall():  # its files may have gone halfway
                database.execute("DELETE FROM datasets WHERE id = ?", [key])


def _own_home(location: Location) -> Home:
    if location.database_url or location.blob_url:
        raise RidgedError(
            "This command covers a store that lies wholly in RIDGED_HOME. With RIDGED_DATABASE_URL "
            "or RIDGED_BLOB_URL, use the tools of the database and of the object store."
        )
    return Home(location.home)


def _not_a_backup(source: Path) -> RidgedError:
    return RidgedError(f"{source} is not a whole backup. Name a file that ridged backup wrote.")
