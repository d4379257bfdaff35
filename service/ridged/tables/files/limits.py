"""How large a file may turn out to be."""

from dataclasses import dataclass

from ridged.errors import TooLarge

# Memory grows with the columns however few the rows are.
MOST_COLUMNS = 250_000


@dataclass(frozen=True)
class Limits:
    max_bytes: int
    max_cells: int
    cells_setting: str = "RIDGED_MAX_CELLS"

    def check_bytes(self, size: int) -> None:
        if size > self.max_bytes:
            raise TooLarge(
                f"Unpacked, the file holds more than {self.max_bytes:,} bytes. "
                "Send a smaller one, or raise RIDGED_MAX_FILE_BYTES."
            )

    def check_shape(self, rows: int, columns: int) -> None:
        if rows * columns > self.max_cells:
            raise TooLarge(
                f"The table has at least {rows:,} rows of {columns:,} columns, which is more than "
                f"{self.max_cells:,} cells. Send a smaller one, or raise {self.cells_setting}."
            )
        if columns > MOST_COLUMNS:
            raise TooLarge(
                f"The table has {columns:,} columns. Send one with at most {MOST_COLUMNS:,}."
            )
