"""Running out of a device's memory, as a message for users."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import UserError


@contextmanager
def explained(what: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # only CUDA has a class of its own for this
        if "out of memory" not in str(error):
            raise
        raise UserError(f"The GPU has too little memory for {what}. {remedy}") from error
