"""Connections and transactions, as far as they are the same for every database."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ClassVar

import sqlalchemy as sa

from ridged.errors import TooLarge

PATIENCE_SECONDS = 60  # for another process's transaction


class Database(ABC):
    _largest_value: ClassVar[int]

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with self._explained(), self._engine.connect() as connection:
            yield connection

    def read(self, query: sa.Executable) -> Sequence[sa.Row[Any]]:
        with self.reading() as connection:
            return connection.execute(query).all()

    def look_up(self, query: sa.Select[Any], parameters: dict[str, Any]) -> Sequence[Any] | None:
        """The one row of a constant query, whose values need no converting by their types."""
        with self.reading() as connection:
            return connection.execute(query, parameters).first()

    def write[Result](
        self, change: Callable[[sa.Connection], Result], *, lock: str | None
    ) -> Result:
        """Commit all of `change`, or none. Changes that name the same `lock` take turns.

        A change that decides by what it reads needs one, which is usually its owner's name.
        """
        with self._explained(), self._engine.begin() as connection:
            self._begin(connection, lock)
            return change(connection)

    def change(self, statement: sa.Update | sa.Delete) -> bool:
        """Commit one statement, and tell whether it found a row."""
        return self.write(lambda connection: connection.execute(statement).rowcount > 0, lock=None)

    def check_fits(self, value: bytes) -> None:
        if len(value) > self._largest_value:
            raise TooLarge(
                f"This would store {len(value):,} bytes in one piece, and the database takes "
                f"{self._largest_value:,}. Upload the data as a dataset, or ask for fewer λ or "
                "fewer included parts."
            )

    def close(self) -> None:
        self._engine.dispose()

    @abstractmethod
    def _begin(self, connection: sa.Connection, lock: str | None) -> None: ...

    @abstractmethod
    def _explained(self) -> AbstractContextManager[None]:
        """Turn the driver's failures that are no fault of ours into what a caller is told."""
