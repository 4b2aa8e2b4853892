"""Choices and defaults that the nodes and the command line share. Importing this imports nothing heavy."""

from enum import Enum

STRICTNESS = 0.5
MIN_SHOT = 0.6  # seconds that real footage plays between two transitions
SECONDS = 20.0  # of a result that has no sound to take its length from
MAX_SECONDS = 6 * 3600.0
STRETCH, MAX_STRETCH = 0.2, 0.3  # D: the way to a keyframe may be this much longer or shorter than its time
LOOK_AHEAD = 0.5  # seconds, of the beam search
MAX_TAKES = 16
BPM = 112.0  # of the sample's beat track


class SolverName(str, Enum):
    DP = "dp"
    BEAM = "beam"


class GuideMethod(str, Enum):
    FOOTAGE = "footage"
    LINEAR = "linear"
    CUBIC = "cubic"
    DIFFUSION = "diffusion"


class EngineName(str, Enum):
    MORPH = "morph"
    CROSS_FADE = "cross-fade"
    CUT = "cut"
