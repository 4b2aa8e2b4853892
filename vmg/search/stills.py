"""Finding the frames in which the person stands as in a picture."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ..errors import UserError
from ..graph.candidates import joint_weights
from ..library.library import Library
from ..media.colour import Colour
from ..media.decode import resized
from ..progress import Progress, silent
from ..tracking import skeleton
from ..tracking.follower import Follower
from ..tracking.networks import PICTURE_PIXELS, PoseNetworks

_UNLIKE = 0.45  # RMS torso lengths
_PLACE = 0.2  # how much the place in the picture counts, beside the pose
_MATCHES = 8


@dataclass(frozen=True, eq=False)
class Still:
    name: str
    pose: np.ndarray  # [33, 3]: x and y in picture heights, visibility
    aspect: float

    @classmethod
    def read(cls, path: Path, progress: Progress = silent) -> "Still":
        data = np.fromfile(path, np.uint8) if path.is_file() else ()
        image = cv2.imdecode(np.asarray(data), cv2.IMREAD_COLOR) if len(data) else None
        if image is None:
            raise UserError(f"Cannot read {path} as a picture. Give a PNG, JPEG or WebP file.")
        return cls.of(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), path.name, progress)

    @classmethod
    def of(cls, rgb: np.ndarray, name: str, progress: Progress = silent) -> "Still":
        scale = min((PICTURE_PIXELS / rgb[..., 0].size) ** 0.5, 1)
        height, width = (max(round(side * scale), 1) for side in rgb.shape[:2])
        picture = Colour().from_rgb(resized(rgb, width, height))
        sighting = Follower(PoseNetworks(Colour(), progress), [picture], 0)(picture)
        if sighting is None:
            raise UserError(f"No person was found in {name}. Choose a picture that shows their head and shoulders.")
        return cls(name, sighting.pose / (height, height, 1), width / height)

    def matches(self, library: Library) -> list[int]:
        """The best frame, and those of other moments that are almost as good. The framing need not be the same."""
        joints, weights = joint_weights()
        weights = weights * (0.02 + self.pose[joints, 2]) * (0.02 + library.poses[:, joints, 2].mean(0))
        weights /= weights.sum()
        offered, wanted = library.poses[:, joints, :2] / library.torso, self.pose[joints, :2]
        shapes = offered - (weights @ offered)[:, None]
        shape = (wanted - weights @ wanted) / skeleton.torso_length(self.pose[None, :, :2])
        distances = np.sqrt(((shapes - shape) ** 2).sum(-1) @ weights)
        if distances.min() > _UNLIKE:
            raise UserError(f"The person never stands as in {self.name}. Choose a pose that the footage has.")
        if abs(self.aspect * library.format.height / library.format.width - 1) < 0.02:
            places = weights @ (offered - wanted * library.format.height / library.torso)
            distances += _PLACE * np.linalg.norm(places, axis=1).clip(0, 0.5)
        found, limit, apart = list[int](), 1.25 * distances.min() + 0.02, round(library.fps / 2)
        while len(found) < _MATCHES and distances.min() <= limit:
            found.append(int(distances.argmin()))
            distances[max(found[-1] - apart, 0) : found[-1] + apart] = np.inf
        return found
