"""The chosen person's face in every frame of a video, tracked once and cached."""

import io
import zipfile
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial

import cv2
import numpy as np
from scipy.ndimage import median_filter

from ..flow import sample
from ..library.clip import Clip, Source
from ..library.digests import remembered_digest
from ..library.entry import Entry
from ..media.colour import Picture
from ..media.decode import Reader
from ..media.video import Video
from ..parallel import prefetched
from ..progress import Progress, counted, silent
from ..tracking import face_mesh, skeleton
from ..tracking.face_networks import FaceNetworks, cut_out, head_region

_VERSION = 2
_PATCH = 16  # pixels across the small picture by which mouths are compared
_FINE = (cv2.IMWRITE_JPEG_QUALITY, 98)
_TURNED = np.cos(np.radians(50))  # a face that is turned further than this is a profile
_STRANGE = 2.2  # times its usual difference from the usual mouth, beyond which something covers it


@dataclass(frozen=True, eq=False)
class Body:
    """Whose face to follow, in which frames of which video."""

    source: Source
    video: Video
    frames: range
    poses: np.ndarray  # [frames, 33, 3], NaN where the person is not seen

    @classmethod
    def of(cls, clip: Clip, seconds: float = np.inf) -> "Body":
        """The whole clip, or so many seconds from its middle."""
        spare = int(max(len(clip.frames) - seconds * float(clip.video.format.fps), 0) // 2)
        frames = clip.frames[spare : len(clip.frames) - spare]
        return cls(clip.source, clip.video, frames, clip.poses[frames.start : frames.stop])


@dataclass(frozen=True, eq=False)
class Faces:
    """One row for each of the body's frames."""

    body: Body
    key: str  # names these frames of this person in the cache
    meshes: np.ndarray  # in pixels; NaN where there is no face
    patches: np.ndarray  # uint8 [T, 16, 16, 3]: the mouth, upright, and always at the same size
    rings: np.ndarray  # uint8 [T, 3, 20, 3]: the colours of the lips and the skin around them, however they move
    entry: Entry

    def __len__(self) -> int:
        return len(self.meshes)

    @property
    def times(self) -> np.ndarray:
        times = self.body.video.times[self.body.frames.start : self.body.frames.stop]
        return times - times[0]

    @cached_property
    def clear(self) -> np.ndarray:
        """The frames in which the mouth can be seen: inside the picture, not in profile, and with nothing over it."""
        format, lips = self.body.video.format, self.meshes[:, face_mesh.OUTER, :2]
        inside = ((lips > 0) & (lips < (format.width, format.height))).all((1, 2))
        clear = inside & (face_mesh.axes(self.meshes)[:, 2, 2] > _TURNED) & ~_touched(self.meshes, self.body.poses)
        if clear.any():
            strange = _strangeness(self.rings, clear)
            strange /= np.median(strange[clear]) + 0.2
            lasting = median_filter(strange, 2 * round(0.15 * self.body.video.format.fps) + 1, mode="mirror")
            clear &= (lasting < _STRANGE) & (strange < 2.2 * _STRANGE)
        return clear

    def lower_face(self, row: int) -> tuple[Picture, np.ndarray]:
        """At full resolution, and where its corner is in the frame."""
        planes = cv2.imdecode(np.frombuffer(self.entry.read(f"{row}.jpg"), np.uint8), cv2.IMREAD_GRAYSCALE)
        return cv2.merge(np.split(planes, 3)), _box(self.meshes[row], self.body.video)[0]  # type: ignore[arg-type]


def track_faces(body: Body, progress: Progress = silent) -> Faces:
    """Where the body is never seen, as in a tight close-up, the largest face is followed."""
    who = np.nan_to_num(body.poses[:: len(body.poses) // 16 + 1, skeleton.NOSE, :2]).sum() // 16
    key = f"{remembered_digest(body.video.path, progress)[:32]}-{body.frames.start}-{body.frames.stop}-{who:.0f}"
    entry = Entry(f"{key}-faces-v{_VERSION}", partial(_write, body), progress)
    with np.load(io.BytesIO(entry.read("faces.npz", progress))) as stored:
        return Faces(body, key, stored["meshes"], stored["patches"], stored["rings"], entry)


def _write(body: Body, archive: zipfile.ZipFile, progress: Progress) -> None:
    count, networks, region = len(body.frames), FaceNetworks(body.video.format.colour, progress), None
    meshes = np.full((count, face_mesh.COUNT, 3), np.nan, np.float32)
    patches = np.zeros((count, _PATCH, _PATCH, 3), np.uint8)
    rings = np.zeros((count, 3, len(face_mesh.OUTER), 3), np.uint8)
    bodiless = np.isnan(body.poses[:, 0, 0]).mean() > 0.9
    with Reader(body.video) as reader, closing(prefetched(map(reader.__getitem__, body.frames), 2)) as pictures:
        stage = f"Following the face in {body.video.path.name}"
        for row, picture in enumerate(counted(pictures, stage, count, progress)):
            head = None if np.isnan(body.poses[row, 0, 0]) else head_region(body.poses[row, :, :2])
            found = None if region is None else _own(networks.look(picture, region), head)
            if found is None or not _near(found[1], region, 0.12):  # newly found, or moved by a cut
                start = networks.detect(picture) if head is None and bodiless else head
                found = found or (None if start is None else networks.look(picture, start))
                found = found and _own(networks.look(picture, found[1]), head)
            region = found and found[1]
            if found:
                meshes[row] = found[0]
                (left, top), (right, bottom) = _box(meshes[row], body.video)
                if right > left and bottom > top:
                    planes = np.vstack(cv2.split(picture[top:bottom, left:right]))
                    archive.writestr(f"{row}.jpg", cv2.imencode(".jpg", planes, _FINE)[1].data)
                    patches[row], rings[row] = _patch(picture, meshes[row]), _rings(picture, meshes[row])
    with archive.open("faces.npz", "w") as file:
        np.savez(file, meshes=meshes, patches=patches, rings=rings)


def _own(found: tuple[np.ndarray, np.ndarray] | None, head: np.ndarray | None) -> tuple[np.ndarray, np.ndarray] | None:
    return found if found and (head is None or _near(found[1], head, 0.3)) else None


def _near(region: np.ndarray, other: np.ndarray | None, share: float) -> bool:
    apart = np.inf if other is None else np.linalg.norm((region - other) @ (0.5, 0.5, 1))
    return bool(apart < share * np.linalg.norm(region[:, 0]))


def _box(mesh: np.ndarray, video: Video) -> np.ndarray:
    muzzle, margin = mesh[face_mesh.MUZZLE, :2], 0.2 * face_mesh.size(mesh)
    corners = np.array([muzzle.min(0) - margin, muzzle.max(0) + margin])
    return corners.round().clip(0, (video.format.width, video.format.height)).astype(int)


def _patch(picture: Picture, mesh: np.ndarray) -> Picture:
    right, down = face_mesh.axes(mesh)[:2, :2] * face_mesh.size(mesh) * [[0.85], [0.75]]
    corner = mesh[face_mesh.OUTER[3:8], :2].mean(0) - right / 2 - 0.2 * down
    crop = cut_out(picture, np.column_stack([right, down, corner]), 4 * _PATCH)
    return cv2.resize(crop, (_PATCH, _PATCH), interpolation=cv2.INTER_AREA)


def _rings(picture: Picture, mesh: np.ndarray) -> np.ndarray:
    outer, inner, size = mesh[face_mesh.OUTER, :2], mesh[face_mesh.INNER, :2], face_mesh.size(mesh)
    outwards = (np.roll(outer, -2, 0) - np.roll(outer, 2, 0)) @ [[0, -1], [1, 0]]
    outwards *= size / np.linalg.norm(outwards, axis=1, keepdims=True)
    rings = np.stack([0.6 * outer + 0.4 * inner, outer + 0.05 * outwards, outer + 0.11 * outwards])
    around = 0.015 * size * (np.indices((3, 3)).reshape(2, -1).T - 1)
    return sample(picture, rings.reshape(-1, 1, 2) + around).mean(1).reshape(3, -1, 3)


def _touched(meshes: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """Whether a hand, from its wrist to its fingertips, reaches the lips."""
    wrists, knuckles = poses[:, skeleton.WRISTS], (poses[:, skeleton.INDEXES] + poses[:, skeleton.PINKIES]) / 2
    along = wrists[..., :2] + np.linspace(0, 1.7, 6)[:, None, None, None] * (knuckles - wrists)[..., :2]
    gaps = np.linalg.norm(along - meshes[:, face_mesh.OUTER, :2].mean(1)[:, None], axis=-1).min(0)
    return ((gaps < 0.55 * face_mesh.size(meshes)[:, None]) & (wrists[..., 2] > 0.5)).any(1)


def _strangeness(rings: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """How far each frame's colours are from what this person's usual ones, in any light, can explain."""
    rows = (rings - np.array([0, 128, 128], np.float32)) * (1, 3, 3)
    rows = rows.reshape(len(rings), -1) * 128 / np.maximum(rings[..., 0].mean((1, 2)), 8)[:, None]
    rows -= np.median(rows[usual], axis=0)
    plain = np.abs(rows).mean(1)
    known = rows[usual & (plain <= 1.5 * np.median(plain[usual]))]
    basis = np.linalg.svd(known[:: len(known) // 400 + 1], full_matrices=False)[2][: min(4, len(known) // 20)]
    return (rows - rows @ basis.T @ basis).std(1)
