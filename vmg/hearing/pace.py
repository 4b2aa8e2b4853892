"""The choices of pace, apart so that listing them imports nothing."""

from enum import Enum


class Pace(str, Enum):
    AUTO = "auto"  # every beat, unless that is too fast or too slow to dance to
    HALF = "half"
    DOUBLE = "double"
