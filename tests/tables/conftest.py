import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from ridged.errors import UnreadableFile
from ridged.tables.files import Reading, ReadOptions, read_file
from ridged.tables.stored import FIELDS, NUMBERS, TEXTS, open_table, preview
from ridged.tables.table import Table


@dataclass
class Read:
    how: Reading
    table: Table

    @property
    def columns(self):
        rows = preview(self.table, self.table.rows)
        return {field.name: [row[field.name] for row in rows] for field in self.table.fields}

    @property
    def fields(self):
        return {field.name: field for field in self.table.fields}

    @property
    def types(self):
        return [field.type for field in self.table.fields]

    @property
    def notices(self):
        return {notice.code: notice.message for notice in self.how.notices}


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    root = tmp_path_factory.mktemp("files")

    def read(content, *, max_bytes=10**9, max_cells=10**9, **options):
        place = Path(tempfile.mkdtemp(dir=root))
        source, folder = place / "upload", place / "table"
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        folder.mkdir()
        how = read_file(
            source, folder, ReadOptions(**options), max_bytes=max_bytes, max_cells=max_cells
        )
        table = open_table(folder)
        assert {path.name for path in folder.iterdir()} == {FIELDS, NUMBERS, TEXTS}
        assert (how.rows, how.fields) == (table.rows, table.fields)
        return Read(how, table)

    return read


@pytest.fixture(scope="session")
def refusal(read):
    def refusal(content, error=UnreadableFile, **options):
        with pytest.raises(error) as raised:
            read(content, **options)
        return raised.value.detail

    return refusal
