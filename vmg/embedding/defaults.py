"""What can be chosen before anything heavy is imported."""

from enum import Enum

from ..training.settings import Settings


class Partner(str, Enum):
    """What the movement is paired with."""

    SOUND = "sound"
    TAGS = "tags"


TRAINING = Settings(steps=200, batch_size=32, learning_rate=5e-3, weight_decay=0.1, validation=0.2, report_every=50)
