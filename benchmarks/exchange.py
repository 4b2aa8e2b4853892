"""Transitions out to a generator and back, and the person's mask against a blue screen's."""

import time
from dataclasses import replace

import cv2
import numpy as np

from vmg import assets
from vmg.graph.graph import build_graph
from vmg.library.load import load_library
from vmg.search.path import MotionPath
from vmg.search.search import search
from vmg.tracking.skeleton import person_box
from vmg.transitions.engine import hard_cut
from vmg.transitions.exchange import inserted, slots
from vmg.transitions.guide import guide_of, pose_track
from vmg.transitions.matte import Matte
from vmg.transitions.playback import pictures
from vmg.transitions.stored import shown


def main() -> None:
    library = load_library(assets.fetch(["dancer.avi"]))
    path = search(build_graph(library), (), seconds=20, loop=True)
    _round_trip(path)
    _masks(MotionPath(library, np.linspace(10, len(library) - 10, 40).round() + 0.5, ()))


def _round_trip(path: MotionPath) -> None:
    """A cut stands in for what a generator makes: it is unlike the morph, and its true pixels are known."""
    format, exported, cut = path.library.format, slots(path, 5, 640, count=1), replace(path, engine=hard_cut)
    left, top, right, bottom = person_box(guide_of(path.library, path.transitions[0]), format.width, format.height)
    same, other = (inserted([path], exported, [slots(p, 5, 640)[0].clips()[0]])[0] for p in (path, cut))
    path_, same_, cut_, other_ = (np.array(list(shown(p, p.transitions[0]))) for p in (path, same, cut, other))
    print(f"The exported frames, inserted: {np.count_nonzero(path_ != same_)} values differ")
    made, morphed = (cv2.PSNR(*(a[:, top:bottom, left:right, 0].ravel() for a in (b, cut_))) for b in (other_, path_))
    print(f"A cut's frames, inserted: {made:.1f} dB from the cut in the person's box; the morph is {morphed:.1f} dB")


def _masks(path: MotionPath) -> None:
    """The truth is what is not blue in the person's box."""
    format, frames = path.library.format, range(len(path))
    matte, seconds, overlaps = Matte(path, frames, format), [], []
    for frame, (picture, pose) in enumerate(zip(list(pictures(path, frames)), pose_track(path), strict=True)):
        began = time.process_time()
        ours = matte(frame, picture).alpha
        seconds.append(time.process_time() - began)
        tracked = cv2.resize(path.library.mask(int(path.positions[frame])), (format.width, format.height))
        left, top, right, bottom = person_box(pose[:, :2], format.width, format.height)
        truth, *masks = (a[top:bottom, left:right] for a in (picture[..., 1] < 165, ours > 127, tracked > 127))
        overlaps.append([(truth & mask).sum() / (truth | mask).sum() for mask in masks])
    (ours, tracked), (worst, tracked_worst) = np.mean(overlaps, 0), np.min(overlaps, 0)
    print(f"Mask overlap {ours:.3f} (worst {worst:.3f}); the tracker's own {tracked:.3f} ({tracked_worst:.3f})")
    print(f"{1000 * np.median(seconds):.0f} ms of CPU time for each mask")


if __name__ == "__main__":
    main()
