"""Another tracker's poses, answering the follower as our own networks would."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..media.colour import Picture
from . import skeleton as s
from .networks import PoseNetworks, Region, Sighting
from .silhouette import silhouette
from .tracks import Track

_SIDE = 256  # of a sighting's mask
_AGREEING = 0.2  # torso lengths; a network that sees the joints this near to where they are helps with the mask


@dataclass(frozen=True, eq=False)
class _Place(Region):
    track: Track


class GivenPoses:
    """Set `frame` to the index in the video of the picture that is asked about."""

    def __init__(self, tracks: Sequence[Track], networks: PoseNetworks) -> None:
        self.frame, self._tracks, self._networks = 0, tracks, networks

    def detect(self, picture: Picture, threshold: float = 0.5) -> list[Region]:
        """The largest first."""
        places = [_place(track, pose) for track in self._tracks if (pose := self._pose(track, picture)) is not None]
        return sorted(places, key=lambda place: -place.radius)

    def look(self, picture: Picture, region: Region) -> Sighting | None:
        """At the person whom an earlier answer put in `region`, wherever they are now."""
        if not isinstance(region, _Place) or (pose := self._pose(region.track, picture)) is None:
            return None
        place, visible = _place(region.track, pose), pose[:, 2] > 0.5
        prior = None
        if (own := self._networks.look(picture, place)) and visible.any():
            off = np.linalg.norm(own.pose[visible, :2] - pose[visible, :2], axis=-1)
            prior = own.logits if np.percentile(off, 90) < _AGREEING * s.torso_length(pose[:, :2]) else None
        to_crop = cv2.invertAffineTransform(place.to_picture(_SIDE))
        crop = cv2.warpAffine(picture, to_crop, (_SIDE, _SIDE), borderMode=cv2.BORDER_REPLICATE)
        placed = np.column_stack([pose[:, :2] @ to_crop[:, :2].T + to_crop[:, 2], pose[:, 2]])
        world = place.track.world[self.frame - place.track.first]
        return Sighting(pose, world, place, place, silhouette(crop, placed, prior))

    def _pose(self, track: Track, picture: Picture) -> np.ndarray | None:
        row = self.frame - track.first
        return track.poses[row] * (len(picture), len(picture), 1) if 0 <= row < len(track.poses) else None


def _place(track: Track, pose: np.ndarray) -> _Place:
    points = pose[:, :2]
    hips, neck = points[list(s.HIPS)].mean(0), points[list(s.SHOULDERS)].mean(0)
    crown = neck + 1.8 * (points[list(s.HEAD)].mean(0) - neck)
    radius = np.linalg.norm(np.vstack([points[pose[:, 2] > 0.5], crown]) - hips, axis=-1).max()
    up = neck - hips + (0, -1e-3)
    return _Place(hips, hips + up * max(radius, 1.0) / np.linalg.norm(up), track)
