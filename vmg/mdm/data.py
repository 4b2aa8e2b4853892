"""Training windows: takes as a random camera and a fallible tracker would have seen them."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.spatial.transform import Rotation

from ..tracking import skeleton
from .takes import Take
from .window import FRAME_RATES, JOINTS, LEADERS, LONGEST_GAP, TAPS, mirrored, window_times

_RATES = {8: 1, 12: 1, 15: 2, 20: 2, 24: 8, 25: 12, 30: 50, 40: 2, 50: 4, 60: 10, 90: 2, 120: 2}  # and how common
# How far down the body each joint is, for pictures that end at the ankles, knees, hips or chest.
_ROWS = (skeleton.ANKLES, skeleton.KNEES, skeleton.HIPS, skeleton.WRISTS, skeleton.ELBOWS)
_ROW = np.array([next((i for i, row in enumerate(_ROWS) if joint in row), len(_ROWS)) for joint in JOINTS])


def draw_windows(takes: Sequence[Take], size: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """[size, frames, 33, 3] windows around gaps of one random length, and the frame rate of each."""
    count = int(random.triangular(6, 12, 17) if random.random() < 0.6 else (LONGEST_GAP + 1) ** random.random() ** 0.7)
    times = window_times(count)
    lengths = np.array([len(take.points) / take.fps for take in takes])
    chosen = [takes[i] for i in random.choice(len(takes), size, p=lengths / lengths.sum())]
    cut = partial(_cut, times=times, random=random)
    cuts, inside, rates = zip(*map(cut, chosen, _frame_rates(count, size, random)), strict=True)
    windows, captured = np.stack(cuts), np.array([take.captured for take in chosen])
    if captured.any():
        windows[captured] = _tracked(film(windows[captured], random), times, random)
    windows[..., 2] *= (np.stack(inside) & _context(size, times, random))[..., None]

    flip, reverse = random.random((2, size)) < [[0.5], [0.5]]
    windows[flip] = mirrored(windows[flip])
    windows[reverse] = windows[reverse, ::-1]
    return windows, np.clip(rates, *FRAME_RATES).astype(np.float32)


def _frame_rates(count: int, size: int, random: np.random.Generator) -> np.ndarray:
    """Mostly common rates, and those at which the gap lasts about as long as a transition."""
    rates = np.array(list(_RATES), float)
    odds = np.array(list(_RATES.values())) * np.exp(-(np.log((count + 1) / rates / 0.35) ** 2))
    return random.choice(rates, size, p=odds / odds.sum())


def _cut(
    take: Take, fps: float, times: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, float]:
    """Poses at these times from a random start at a random pace, which of them exist, and their frame rate.

    Only motion capture is resampled to `fps`.
    """
    last, span = len(take.points) - 1, times[-len(TAPS)]
    if take.captured:
        pace = random.lognormal(0, 0.1) if random.random() < 0.8 else random.uniform(0.4, 1.3)
        stride = pace * take.fps / fps
        frames = random.uniform(0, max(last - span * stride, 0)) + times * stride
    else:  # interpolating would smooth the tracker's noise away
        stride = 2 if random.random() < 0.2 else 1
        fps = take.fps / stride
        frames = random.integers(max(last - span * stride, 0) + 1) + times * stride
    whole = np.floor(frames).astype(int)
    t = frames - whole
    catmull_rom = np.stack([t * (t * (2 - t) - 1), t * t * (3 * t - 5) + 2, t * (t * (4 - 3 * t) + 1), t * t * (t - 1)])
    nearby = take.points[np.clip(whole[:, None] + np.arange(-1, 3), 0, last)].reshape(len(times), 4, -1)
    poses = (catmull_rom.T[:, None].astype(np.float32) / 2 @ nearby).reshape(len(times), -1, 3)
    return poses, (frames >= 0) & (frames <= last), fps


def film(motions: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """[B, T, 33, 3] captured points as fully visible 2D poses, each motion through its own fixed camera."""
    size, shape = len(motions), motions.shape
    angles = [random.uniform(-180, 180, size), random.normal(5, 12, size), random.normal(0, 4, size)]
    turns = Rotation.from_euler("yxz", np.transpose(angles), degrees=True).as_matrix().astype(np.float32)
    points = motions.reshape(size, shape[1] * shape[2], 3).transpose(0, 2, 1)
    points = turns @ np.ascontiguousarray(points)
    x, y, z = (points - points.mean(2, keepdims=True)).transpose(1, 0, 2)
    distance = z.max(1, keepdims=True) + random.uniform(4, 14, (size, 1)).astype(np.float32)
    zoom = distance / (distance - z)
    return np.stack([x * zoom, -y * zoom, np.ones_like(x)], -1).reshape(shape)


def _tracked(windows: np.ndarray, times: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Add a tracker's faults: jitter, drift, stray frames and hidden joints. Some movements are made smaller first."""
    size, joints = len(windows), len(JOINTS)

    def some(share: float, values: np.ndarray, otherwise: float = 0.0) -> np.ndarray:
        return np.where(random.random(size) < share, values, otherwise).astype(np.float32)[:, None, None, None]

    def log_uniform(low: float, high: float) -> np.ndarray:
        return np.exp(random.uniform(np.log(low), np.log(high), size))

    def noise(width: float) -> np.ndarray:
        blur = np.exp(-0.5 * ((times[:, None] - np.arange(times[0], times[-1] + 1)) / width) ** 2)
        blur = (blur / np.linalg.norm(blur, axis=1, keepdims=True)).astype(np.float32)
        white = random.standard_normal((size, blur.shape[1], 2 * joints), np.float32)
        return (blur @ white).reshape(size, len(times), joints, 2)

    noisy = some(0.4, np.ones(size))
    rest = windows[:, [len(TAPS) - 1]]
    windows = rest + (windows - rest) * np.where(noisy, some(0.4, log_uniform(0.03, 1), 1), 1)
    strength = noisy * some(1, log_uniform(0.001, 0.03))
    strength = strength * random.lognormal(0, 0.5, (size, 1, joints, 1)).astype(np.float32)
    stray = np.where(random.random((size, len(times), joints, 1)) < 0.02, np.float32(5), np.float32(1))
    jitter = noise(0.3) * stray * some(0.6, log_uniform(0.2, 1))
    drift = noise(random.uniform(0.7, 2)) * some(1, log_uniform(0.2, 1.5)) + noise(4) * some(1, log_uniform(0.3, 3))
    windows[..., :2] += (strength * (jitter + drift))[:, :, LEADERS]

    cropped = some(0.2, random.choice([1, 2, 2, 3, 3, 4, 5], size))[..., 0] > _ROW
    occluded = some(0.15, np.full(size, 0.15))[..., 0] > random.random((size, 1, joints))
    blinking = some(0.1, np.full(size, 0.03))[..., 0] > random.random((size, len(times), joints))
    windows[..., 2] = ~(cropped | occluded | blinking)[..., LEADERS]
    return windows


def _context(size: int, times: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """[size, frames]: false beyond the ends of contexts that are cut short."""
    short = np.floor(np.exp(random.uniform(0, np.log(TAPS[-1] + 1), (2, size, 1)))) - 1
    short[1] = np.where(random.random((size, 1)) < 0.5, short[0], short[1])
    before, after = np.where(random.random((size, 1)) < 0.2, short, TAPS[-1])
    return (times >= -before) & (times <= times[-len(TAPS)] + after)
