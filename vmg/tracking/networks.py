"""MediaPipe's person detector and landmark model on LiteRT, with the geometry that their graphs define."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from .. import assets
from ..media.colour import Colour, Picture
from ..media.decode import resized
from ..progress import Progress
from . import skeleton

PICTURE_PIXELS = 520_000  # larger pictures tell the networks no more
_CROP = 256


@dataclass(frozen=True, eq=False)
class Region:
    """A square that is centred on the hips and turned with the body."""

    centre: np.ndarray
    top: np.ndarray  # above the head, on the circle that holds the whole body

    @property
    def radius(self) -> float:
        return float(np.linalg.norm(self.top - self.centre))

    def to_picture(self, side: int) -> np.ndarray:
        """The affine map [2, 3] from a crop of this size to the picture."""
        down = (self.centre - self.top) * (2 * 1.25 / side)
        axes = np.array([[down[1], down[0]], [-down[0], down[1]]])
        return np.column_stack([axes, self.centre - axes @ (side / 2, side / 2)])


@dataclass(frozen=True, eq=False)
class Sighting:
    """One person in one picture."""

    pose: np.ndarray  # [33, 3]: x and y in pixels, visibility
    world: np.ndarray  # [33, 3]: metres from the hips, along the picture's axes
    seen_in: Region
    next_region: Region
    logits: np.ndarray  # the mask, over `seen_in`

    def mask(self, width: int, height: int, scale: float) -> np.ndarray:
        """uint8 [height, width], for a picture `scale` times the size of the one seen."""
        crop = (expit(self.logits) * 255).astype(np.uint8)
        return cv2.warpAffine(crop, self.seen_in.to_picture(_CROP) * scale, (width, height))


class PoseNetworks:
    def __init__(self, colour: Colour, progress: Progress) -> None:
        self.colour = colour
        self._detector = Network("pose_detection.tflite", progress)
        self._landmarker = Network("pose_landmark_full.tflite", progress)
        grids = [(np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5) / cells for cells in (28, 14, 7)]
        self._anchors = np.concatenate([g.repeat(n, axis=0) for g, n in zip(grids, (2, 2, 6), strict=True)]) * 224

    def detect(self, picture: Picture, threshold: float = 0.5) -> list[Region]:
        """Everyone in view, surest first."""
        square, corner, scale = letterboxed(picture, self.colour, 224)
        boxes, logits = self._detector(square)
        kept = np.flatnonzero(expit(logits[:, 0]) > threshold)
        scores, sizes = expit(logits[kept, 0]), boxes[kept, 2:4]
        points = boxes[kept].reshape(-1, 6, 2) + self._anchors[kept, None]  # the face's centre, -, hips, top, ...
        low, high = points[:, 0] - sizes / 2, points[:, 0] + sizes / 2
        regions = []
        while scores.any():  # overlapping faces are averaged by score
            best = scores.argmax()
            shared = (np.minimum(high, high[best]) - np.maximum(low, low[best])).clip(0).prod(1)
            same = shared > 0.3 * (sizes.prod(1) + sizes[best].prod() - shared)
            same[best] = True
            centre, above = (np.average(points[:, 2:4], 0, scores * same) - corner) / scale
            regions.append(Region(centre, above))
            scores[same] = 0
        return regions

    def look(self, picture: Picture, region: Region) -> Sighting | None:
        affine = region.to_picture(_CROP)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(picture, affine, (_CROP, _CROP), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        raw, present, logits, heat, world = self._landmarker(self.colour.to_rgb(crop) * np.float32(1 / 255))
        if present[0] < 0.5:
            return None
        raw = raw.reshape(-1, 5)
        points = _refined(raw[:, :2], heat) @ affine[:, :2].T + affine[:, 2]
        world = world.reshape(-1, 3)[: skeleton.COUNT]
        world[:, :2] = world[:, :2] @ affine[:, :2].T / np.linalg.norm(affine[0, :2])
        pose = np.column_stack([points, expit(raw[:, 3])])[: skeleton.COUNT]
        return Sighting(pose, world, region, Region(*points[skeleton.COUNT : skeleton.COUNT + 2]), logits[..., 0])


def letterboxed(picture: Picture, colour: Colour, side: int) -> tuple[np.ndarray, tuple[int, int], float]:
    """A detector's input: RGB in -1..1 on a black square; where the picture begins in it; and its scale."""
    height, width = picture.shape[:2]
    scale = side / max(width, height)
    small = colour.to_rgb(resized(picture, max(round(width * scale), 1), max(round(height * scale), 1)))
    left, top = (side - small.shape[1]) // 2, (side - small.shape[0]) // 2
    square = np.full((side, side, 3), -1, np.float32)
    square[top : top + small.shape[0], left : left + small.shape[1]] = small / 127.5 - 1
    return square, (left, top), scale


def _refined(points: np.ndarray, heat: np.ndarray) -> np.ndarray:
    """Move each landmark to the centre of its heat map's 7×7 cells around it, where that is confident."""
    side = len(heat)
    cells = np.floor(points * side / _CROP).astype(int)[:, None] + np.indices((7, 7)).reshape(2, -1).T - 3
    inside = ((cells >= 0) & (cells < side)).all(-1)
    x, y = cells.clip(0, side - 1).transpose(2, 0, 1)
    weights = expit(heat[y, x, np.arange(len(points))[:, None]]) * inside
    centres = (weights[..., None] * cells).sum(1) / np.maximum(weights.sum(1, keepdims=True), 1e-9) * _CROP / side
    return np.where(((weights.max(1) >= 0.5) & inside[:, 24])[:, None], centres, points)


class Network:
    def __init__(self, name: str, progress: Progress) -> None:
        from ai_edge_litert.interpreter import Interpreter

        # Given as bytes, because LiteRT cannot open every Windows path.
        self._model = Interpreter(model_content=assets.require(name, progress).read_bytes(), num_threads=1)
        self._model.allocate_tensors()
        self._input = self._model.get_input_details()[0]["index"]
        self._outputs = [output["index"] for output in self._model.get_output_details()]

    def __call__(self, image: np.ndarray) -> list[np.ndarray]:
        self._model.set_tensor(self._input, image[None])
        self._model.invoke()
        return [self._model.get_tensor(output)[0] for output in self._outputs]
