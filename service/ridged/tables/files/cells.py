"""Judge each cell of a block. All its columns go at once, so width costs no more than length."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ridged.compute.arrays import Floats, Indices, Mask
from ridged.tables.files.grid import EXACT_INTEGERS, Block
from ridged.tables.files.kinds import Kind, kind_of_text
from ridged.tables.files.numerals import AMBIGUOUS, PLAIN, read_numeral

Kinds = NDArray[np.uint8]


@dataclass(frozen=True)
class Cells:
    numbers: Floats  # rows × all columns, as the block gave them
    columns: Indices  # those that came with text; what follows has a row for each
    texts: pa.Array  # trimmed, one column after another
    kinds: Kinds
    values: Floats  # with 1.234 and 1,234 both read as fractions
    dressed: set[tuple[int, str]]  # (column, symbol or "") wherever a number was not plain

    @property
    def rows(self) -> int:
        return len(self.numbers)

    def texts_of(self, place: int) -> pa.Array:
        """The texts of `columns[place]`."""
        return self.texts.slice(place * self.rows, self.rows)

    def empty_rows(self) -> Mask:
        empty: Mask = (self.kinds == Kind.BLANK).all(axis=0) & np.isnan(self.numbers[:, 0])
        empty[empty] = np.isnan(self.numbers[empty]).all(axis=1)
        return empty

    def take(self, kept: Mask) -> Cells:
        return replace(
            self,
            numbers=self.numbers[kept],
            texts=self.texts.filter(np.tile(kept, len(self.columns))),
            kinds=self.kinds[:, kept],
            values=self.values[:, kept],
        )


def judge(block: Block, *, usual_markers: bool) -> Cells:
    columns = np.fromiter(block.texts, np.intp)
    chunks = [chunk for column in block.texts.values() for chunk in column.chunks]
    texts = _tidied(pa.chunked_array(chunks, pa.string()).combine_chunks())
    values = block.numbers[:, columns].T.flatten()
    kinds = np.where(np.isnan(values), np.uint8(Kind.BLANK), np.uint8(Kind.NUMBER))
    plain = _matches(texts, PLAIN) & (kinds == Kind.BLANK)
    kinds[plain], values[plain] = _read_plain(texts.filter(plain))
    others = kinds == Kind.BLANK
    kinds[others], values[others], symbols = _read_others(texts.filter(others))
    if not usual_markers:
        kinds[kinds >= Kind.MARKER] = Kind.WORD
    shape = len(columns), len(block.numbers)
    dressed = _by_column(symbols, columns[np.flatnonzero(others) // shape[1]])
    return Cells(
        block.numbers, columns, texts, kinds.reshape(shape), values.reshape(shape), dressed
    )


def blank_out(cells: Cells, markers: Sequence[str]) -> None:
    """Make the caller's markers blank: by their text in any letter case, and numbers by value."""
    lowered = pa.array([marker.strip().lower() for marker in markers], pa.string())
    numerals = [numeral.plain for text in markers if (numeral := read_numeral(text.strip()))]
    _, values = _read_plain(pa.array(numerals, pa.string()))
    marked = _mask(pc.is_in(pc.utf8_lower(cells.texts), lowered)).reshape(cells.kinds.shape)
    marked |= np.isin(cells.values, values)
    cells.kinds[marked], cells.values[marked] = Kind.BLANK, np.nan
    cells.numbers[np.isin(cells.numbers, values)] = np.nan


def _tidied(texts: pa.Array) -> pa.Array:
    """Without the differences that cannot be seen: in padding, spaces, line ends and accents."""
    texts = pc.utf8_trim_whitespace(texts.fill_null(""))
    characters = texts.buffers()[2].to_pybytes() if len(texts) else b""
    if b"\r" in characters:
        texts = pc.replace_substring_regex(texts, "\r\n?", "\n")
    if characters.isascii():
        return texts
    return pc.utf8_normalize(pc.replace_substring(texts, "\xa0", " "), "NFC")


def _read_plain(numerals: pa.Array) -> tuple[Kinds, Floats]:
    point, comma = (pc.find_substring(numerals, mark).to_numpy() >= 0 for mark in ".,")
    pointed = pc.replace_substring(numerals, ",", ".") if comma.any() else numerals
    values = pointed.cast(pa.float64()).to_numpy()
    ambiguous, huge = _matches(numerals, AMBIGUOUS), abs(values) >= EXACT_INTEGERS
    if huge.any():
        huge &= _matches(numerals, r"[+-]?[0-9]+[.,]?")
    tests = {
        Kind.INFINITE: np.isinf(values),
        Kind.HUGE: huge,
        Kind.AMBIGUOUS_POINT: ambiguous & point,
        Kind.AMBIGUOUS_COMMA: ambiguous & comma,
        Kind.POINT: point,
        Kind.COMMA: comma,
    }
    kinds = np.select(list(tests.values()), list(map(np.uint8, tests)), np.uint8(Kind.NUMBER))
    return kinds, values


def _read_others(texts: pa.Array) -> tuple[Kinds, Floats, pa.Array]:
    """Also each number's symbol. These take Python, so each distinct text is read once."""
    encoded = texts.dictionary_encode()
    distinct, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    numerals = list(map(read_numeral, distinct))
    numeric = np.array([numeral is not None for numeral in numerals], bool)
    kinds, values = np.empty(len(distinct), np.uint8), np.full(len(distinct), np.nan)
    plain = pa.array([numeral.plain for numeral in numerals if numeral], pa.string())
    kinds[numeric], values[numeric] = _read_plain(plain)
    kinds[~numeric] = [kind_of_text(distinct[index]) for index in np.flatnonzero(~numeric)]
    symbols = pa.array([numeral and numeral.symbol for numeral in numerals], pa.string())
    return kinds[codes], values[codes], symbols.take(codes)


def _by_column(symbols: pa.Array, columns: Indices) -> set[tuple[int, str]]:
    return {
        (column, symbol.as_py())
        for symbol in symbols.drop_null().unique()
        for column in np.unique(columns[_mask(pc.equal(symbols, symbol).fill_null(False))]).tolist()
    }


def _matches(texts: pa.Array, pattern: str) -> Mask:
    return _mask(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def _mask(array: pa.Array) -> Mask:
    mask: Mask = array.to_numpy(zero_copy_only=False)
    return mask
