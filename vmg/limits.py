"""The most that is accepted of anything, far above real use. docs/limits.md lists them."""

from pathlib import Path

from .errors import UserError

SIDE = 16384  # pixels
PIXELS = 8192 * 8192
FPS = 1000
HOURS = 12  # of one video file
FRAMES = 3_000_000  # in one video file
SOUND_HOURS = 6
SAMPLES = SOUND_HOURS * 3600 * 48000 * 2  # in all channels
FILES = 20_000  # in one library
ITEMS = 5_000  # in a list of actions, keyframes, bans or names
CHARACTERS = 200_000  # in such a list
LINE = 1000  # characters in one of its items
TEXT_BYTES = 5_000_000  # of a file of tags or beats


def check(amount: float, limit: float, what: str, remedy: str = "Split it up.") -> None:
    """`what` has {} for the amount, as in "The list has {} keyframes"."""
    if amount > limit:
        raise UserError(f"{what.replace('{}', f'{amount:,.0f}')}, and the limit is {limit:,}. {remedy}")


def checked_items(items: list[str], what: str) -> list[str]:
    """Refuse a typed list before anything is made of it."""
    check(len(items), ITEMS, f"There are {{}} {what}")
    check(sum(map(len, items)), CHARACTERS, f"The {what} have {{}} characters")
    check(max(map(len, items), default=0), LINE, f"One of the {what} has {{}} characters")
    return items


def read_text(file: Path, most: int = TEXT_BYTES) -> str:
    """A user's text file of at most so many bytes."""
    check(file.stat().st_size, most, f"{file.name} has {{}} bytes", "Check that it is the right file.")
    try:
        return file.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{file.name} is not UTF-8 text. Save it again as UTF-8 (in Excel: CSV UTF-8).") from error
