"""What scoring gives."""

import json
from dataclasses import asdict, dataclass, field

import numpy as np

from .names import MEASURES
from .seams import Seam

VERSION = 1


@dataclass(eq=False)
class Scores:
    frames: int
    box: bool  # whether PSNR, MOVIE, LPIPS and FVD were taken in the person's box
    transitions: list[range]
    numbers: dict[str, float] = field(default_factory=dict)  # only those that could be had
    unavailable: dict[str, str] = field(default_factory=dict)  # why each of the others could not
    seams: list[Seam] = field(default_factory=list)  # one for each transition, or none
    per_frame: dict[str, np.ndarray] = field(default_factory=dict)  # NaN where there is no value

    def to_json(self) -> str:
        """Every number has its key, with null if it is unavailable. One top-level key to a line."""
        content = {
            "version": VERSION,
            **{name: self.numbers.get(name) for names in MEASURES.values() for name in names},
            "unavailable": self.unavailable,
            "frames": self.frames,
            "area": "person" if self.box else "frame",
            "transitions": [{"start": window.start, "length": len(window)} for window in self.transitions],
            "seams": [asdict(seam) for seam in self.seams],
            "per_frame": {
                name: [None if np.isnan(value) else float(f"{value:.5g}") for value in values]
                for name, values in self.per_frame.items()
            },
        }
        lines = (f'  "{key}": {json.dumps(value, allow_nan=False)}' for key, value in content.items())
        return "{\n" + ",\n".join(lines) + "\n}"
