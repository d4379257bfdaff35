"""Numbers as people write them, reduced to a sign, digits, one decimal mark and an exponent."""

import re
from typing import NamedTuple

PLAIN = r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
# A fraction to some readers and thousands to others.
AMBIGUOUS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"

_SYMBOL = r"[$¢£¥₠-₿%‰]|(?:US|R|A|C|HK|NZ)\$|USD|EUR|GBP|CHF|JPY|kr\.?|zł|Kč"
_DRESSED = re.compile(
    rf"(?P<sign>[+-]?) ?(?P<before>{_SYMBOL})? ?(?P<open>\()?(?P<inner_sign>[+-]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?[.,]?(?:[eE][+-]?[0-9]+)?)"
    rf"(?(open)\))(?P<last_sign>-?) ?(?P<after>{_SYMBOL})?"
)
_BRACKETED = re.compile(rf"\(((?:{_SYMBOL}) ?[^()+-]+|[^()+-]+?(?:{_SYMBOL}))\)")
_ACCOUNTING_ZERO = re.compile(rf"({_SYMBOL}) *-|- *({_SYMBOL})")
_GROUPED = re.compile(
    r"(?P<whole>[1-9][0-9]{0,2}(?P<by>[.,' ])(?:[0-9]{3}(?P=by))*[0-9]{3}"
    r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})"  # lakhs and crores
    r"(?P<fraction>(?!(?P=by))[.,][0-9]*)?"
)
_INFINITE = re.compile(r"[+-]?(?:inf|infinity|∞)", re.IGNORECASE)
_is_plain, _is_ambiguous = re.compile(PLAIN).fullmatch, re.compile(AMBIGUOUS).fullmatch
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_TO_ASCII = _FULL_WIDTH | str.maketrans("−–\xa0\u202f\u2009’", "--   '")
_MARK_BESIDE = {",": ".", ".": ","}


class Numeral(NamedTuple):
    plain: str
    symbol: str = ""  # a currency or percent sign that was taken off


def read_numeral(text: str) -> Numeral | None:
    if _is_plain(text):
        return Numeral(text)
    if _INFINITE.fullmatch(text):
        return Numeral("1e999")
    text = text if text.isascii() else text.translate(_TO_ASCII)
    if (zero := _ACCOUNTING_ZERO.fullmatch(text)) and (symbol := zero[1] or zero[2]) not in "%‰":
        return Numeral("0", symbol)
    if bracketed := _BRACKETED.fullmatch(text):
        text = "-" + bracketed[1]
    if not (parts := _DRESSED.fullmatch(text)) or (parts["before"] and parts["after"]):
        return None
    sign = parts["sign"] + parts["inner_sign"] + parts["last_sign"] + "-" * bool(parts["open"])
    symbol = parts["before"] or parts["after"] or ""
    digits = _ungrouped(parts["digits"], point_is_decimal=parts["before"] in ("$", "£"))
    return Numeral(sign + digits, symbol) if digits and len(sign) < 2 else None


def _ungrouped(digits: str, *, point_is_decimal: bool) -> str | None:
    """Grouping shows which mark is decimal, so that is kept: 1,234,567 becomes `1234567.`"""
    if _is_plain(digits) and not (point_is_decimal and "," in digits and _is_ambiguous(digits)):
        return digits
    if not (parts := _GROUPED.fullmatch(digits)):
        return None
    by = parts["by"] or ","
    return parts["whole"].replace(by, "") + (parts["fraction"] or _MARK_BESIDE.get(by, ""))
