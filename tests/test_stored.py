import gc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from footage import lumas

from vmg.errors import UserError
from vmg.search.path import MotionPath, Transition
from vmg.transitions.playback import pictures
from vmg.transitions.render import render
from vmg.transitions.stored import context, context_positions, morphed, stored


@pytest.fixture(scope="module")
def path(library):
    """A loop whose second transition lands on its first frame."""
    positions = np.r_[100, 101, 101.5, 102, [np.nan] * 4, 110, 111, [np.nan] * 3]
    return MotionPath(library, positions, (Transition(4, 4, 102, 110), Transition(10, 3, 111, 100)), loop=True)


def greys(path, transition):
    levels = 40 + 30 * np.arange(transition.length)
    return stored(path, transition, (np.full((496, 518, 3), (level, 128, 128), np.uint8) for level in levels))


def test_storing_the_morph_changes_nothing(path, tmp_path):
    kept = replace(path, transitions=tuple(stored(path, t, morphed(path, t)) for t in path.transitions))
    render(path, tmp_path / "drawn.mkv")
    render(kept, tmp_path / "stored.mkv")
    assert np.array_equal(lumas(tmp_path / "drawn.mkv"), lumas(tmp_path / "stored.mkv"))


@pytest.mark.parametrize("draft", [False, True])
def test_stored_frames_are_rendered(path, tmp_path, draft):
    render(replace(path, transitions=tuple(greys(path, t) for t in path.transitions)), tmp_path / "out.mkv", draft)
    assert lumas(tmp_path / "out.mkv")[np.isnan(path.positions), 9, 9].tolist() == [40, 70, 100, 130, 40, 70, 100]


def test_a_result_that_begins_inside_a_stored_transition_shows_the_rest_of_it(path):
    rest = replace(greys(path, path.transitions[0]), start=0, length=2, take_off=104)
    later = MotionPath(path.library, path.positions[6:9], (rest,))
    assert [picture[0, 0, 0] for picture in pictures(later, range(2))] == [100, 130]


def test_the_file_goes_with_its_transition(path):
    transition = greys(path, path.transitions[0])
    file = Path(transition.frames[:-4] + ".mkv")
    assert file.exists()
    del transition
    gc.collect()
    assert not file.exists()


def test_context_is_what_the_result_shows_then_real_footage(path):
    before, after = context_positions(path, path.transitions[0], 5)
    assert before.tolist() == [99, 100, 101, 101.5, 102] and after.tolist() == [110, 111, 112, 113, 114]
    assert context_positions(path, path.transitions[1], 3)[1].tolist() == [100, 101, 101.5]
    assert context_positions(replace(path, loop=False), path.transitions[1], 3)[1].tolist() == [100, 101, 102]
    assert np.array_equal(context(path, path.transitions[0], 2)[0], list(pictures(path, range(2, 4))))


def test_any_range_is_that_part_of_the_whole(path):
    whole = list(pictures(path, range(len(path))))
    for part in (range(5, 7), range(6, 12), range(8, 10)):
        assert np.array_equal(list(pictures(path, part)), whole[part.start : part.stop])


def test_latents_are_refused_with_the_remedy(path, tmp_path):
    waiting = replace(path, transitions=(path.transitions[0], replace(path.transitions[1], latents=object())))
    with pytest.raises(UserError, match="Reference Decoder"):
        render(waiting, tmp_path / "out.mp4")
    assert not list(tmp_path.iterdir())
