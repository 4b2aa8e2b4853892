"""Lip-sync on each talker: mouths from the first three quarters, and the first frames driven by the last's sound."""

import argparse
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from vmg.library.clip import Source, analyse
from vmg.lipsync.faces import Body, Faces, track_faces
from vmg.lipsync.mouths import Mouths, mouths_of
from vmg.lipsync.own import OwnMouths, Performance
from vmg.lipsync.sync import Engine, lip_sync
from vmg.lipsync.visemes import hear
from vmg.media.audio import Sound, read_sound
from vmg.media.decode import Reader
from vmg.media.encode import write_png
from vmg.media.video import probe
from vmg.metrics.lips import loudness
from vmg.progress import Progress, silent
from vmg.tracking import face_mesh

from .shared import data

CLOSED = 0.03  # of the distance between the outer eye corners: under 3 mm


@dataclass(frozen=True)
class Loudness:
    """The control: the same mouths and drawing, opened as far as the sound is loud."""

    mouths: Mouths
    notes: tuple[str, ...] = ()

    def plan(self, faces: Faces, sound: Sound, strength: np.ndarray, progress: Progress) -> Performance:
        level, widest = loudness(sound, faces.times), np.percentile(self.mouths.shapes[:, 0], 95)
        opening = widest * np.sqrt(level / np.percentile(level, 95))
        wanted = np.column_stack([opening, np.full(len(level), self.mouths.articulation.rest)])
        return Performance(self.mouths, faces, wanted, strength, progress)


def synced(body: Body, sound: Sound, engine: Engine, file: Path) -> Faces:
    lip_sync(body, sound, engine, file)
    return track_faces(Body(Source(file), probe(file), range(len(body.frames)), body.poses))


def against(shown: np.ndarray, truth: np.ndarray) -> str:
    """Of the opening, r without any shift and the shift that gives the highest; and r of the width."""
    seen, real = face_mesh.opening(shown), face_mesh.opening(truth)
    lagged = [np.corrcoef(np.roll(seen, -lag)[5:-5], real[5:-5])[0, 1] for lag in range(-5, 6)]
    width = np.corrcoef(face_mesh.width(shown), face_mesh.width(truth))[0, 1]
    return f"r {np.corrcoef(seen, real)[0, 1]:.2f}, lag {np.argmax(lagged) - 5:+d}, width r {width:.2f}"


def sharpness(faces: Faces) -> float:
    """The mean size of the Laplacian in the box around the lips."""
    values = []
    with Reader(faces.body.video) as reader:
        for frame, mesh in zip(faces.body.frames, faces.meshes, strict=True):
            centre, side = mesh[face_mesh.OUTER, :2].mean(0), int(face_mesh.size(mesh))
            (left, top), size = (centre - (0.4 * side, 0.25 * side)).astype(int), (int(0.8 * side), side // 2)
            box = reader[frame][top : top + size[1], left : left + size[0], 0]
            values.append(np.abs(cv2.Laplacian(box, cv2.CV_32F)).mean())
    return float(np.mean(values))


def strip(faces: Faces, file: Path) -> None:
    crops, colour = [], faces.body.video.format.colour
    with Reader(faces.body.video) as reader:
        for row in range(min(len(faces) // 8 * 8, 48)):
            centre, side = faces.meshes[row, face_mesh.UNDER_NOSE, :2].mean(0), 1.8 * face_mesh.size(faces.meshes[0])
            crop = cv2.getRectSubPix(reader[row], (int(side), int(side)), centre.round().tolist())
            crops.append(cv2.resize(colour.to_rgb(crop), (230, 230), interpolation=cv2.INTER_AREA))
    write_png(file, np.vstack([np.hstack(crops[start : start + 8]) for start in range(0, len(crops), 8)]))


def measure(file: Path, folder: Path) -> None:
    whole, sound = Body.of(analyse(Source(file))), read_sound(file)
    count = len(whole.frames) // 4
    cut = len(whole.frames) - count
    early, driven = (replace(whole, frames=range(stop), poses=whole.poses[:stop]) for stop in (cut, count))
    speech = Sound(sound.samples[:, round(whole.video.times[cut] * sound.rate) :], sound.rate)
    mouths, truth, filmed = (
        mouths_of([track_faces(early)], silent),
        track_faces(whole).meshes[cut:],
        track_faces(driven),
    )
    ours = synced(driven, speech, OwnMouths(mouths), folder / f"{file.stem}.mkv")
    strip(ours, folder / f"{file.stem}.png")
    pressed = hear(speech).pressed(ours.times + mouths.articulation.lead) == 1
    shut = [f"{np.mean(face_mesh.opening(m[pressed]) < CLOSED):.0%}" for m in (ours.meshes, truth, filmed.meshes)]
    print(f"{file.stem}: {against(ours.meshes, truth)}; sharpness {sharpness(ours) / sharpness(filmed):.2f}×")
    print(f"  closed in {pressed.sum()} frames of p, b and m: {shut[0]}; real {shut[1]}; unsynced {shut[2]}")
    print(f"  unsynced: {against(filmed.meshes, truth)}")
    print(f"  loudness: {against(synced(driven, speech, Loudness(mouths), folder / 'control.mkv').meshes, truth)}")
    said = np.split(speech.samples[:, : 2 * sound.rate], 2, axis=1)
    paused = Sound(np.hstack([said[0], np.zeros((len(said[0]), 3 * sound.rate), np.float32), said[1]]), sound.rate)
    count = min(round(4.5 * whole.video.format.fps), cut)
    longer = replace(whole, frames=range(count), poses=whole.poses[:count])
    rested = synced(longer, paused, OwnMouths(mouths), folder / "silence.mkv")
    closed = face_mesh.opening(rested.meshes[(rested.times >= 1) & (rested.times < 4)]) < CLOSED
    print(f"  closed in a 3 s silence: {closed.mean():.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="*")
    parser.add_argument("--keep", type=Path, help="keep the results here, with strips of consecutive faces")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for video in args.videos or sorted(data("footage").glob("talker-*.mp4")):
            measure(video, args.keep or Path(folder))


if __name__ == "__main__":
    main()
