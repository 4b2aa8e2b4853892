"""What all the lists that people type or paste have in common."""

import re
import unicodedata

TOTALS = {
    "total",
    "totals",
    "grand total",
    "sum",
    "summe",
    "gesamt",
    "totale",
    "totaal",
    "итого",
    "合计",
    "总计",
    "合計",
    "합계",
}
"""What spreadsheets call a last row of sums."""

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\0"))


def plain(text: str) -> str:
    """Without full-width forms, invisible marks, or the fence that a chat puts around a list."""
    lines = unicodedata.normalize("NFKC", text).translate(_INVISIBLE).splitlines()
    return "\n".join("" if line.startswith("```") else line for line in lines)


def unlisted(text: str) -> str:
    """Plain, and without comment lines, bullets or the numbers of a numbered list."""
    return re.sub(r"(?m)^[ \t]*(?:#(?!\d).*|(?:[-*•]|\d{1,4}[.)]) +(?=[^\s=>-]))", "", plain(text))
