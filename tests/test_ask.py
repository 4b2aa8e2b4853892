"""Measuring movement, and answering from it."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from footage import cut
from puppet import perform, routine, seen_from

from vmg.actions.tags import tagged
from vmg.ask import measured
from vmg.ask.answer import Asker, ask
from vmg.ask.clip import array_clip, open_clip
from vmg.ask.models import SMALLEST, best
from vmg.ask.naming import as_names, name_segments
from vmg.ask.repetitions import repetitions
from vmg.cli import main
from vmg.library.clip import Source
from vmg.library.load import load_library
from vmg.mocap import humanml

COUNTED = {
    "squat": "How many squats?",
    "jump": "How often do they hop?",
    "jack": "Number of jumping jacks",
    "raise": "How many times do the arms go up?",
    "punch": "Count the punches",
    "kick": "how many kicks",
    "clap": "How many times does she clap her hands?",
    "bow": "How many bows does he take?",
    "sit": "How many sit-to-stands?",
    "push-up": "How many press ups did I do?",
}


def clip_of(points):
    return array_clip(points, fps=30)


def one_sided(action, times):
    return perform(action, times, side="right" if action in ("punch", "kick") else "both")


@pytest.fixture(scope="module")
def show():
    parts = perform("walk", 2), perform("bow"), perform("wave", 4, side="left"), perform("squat", 3)
    return clip_of(seen_from(routine(*parts, perform("kick", 2, side="right")), 1))


@pytest.mark.parametrize("action", COUNTED)
@pytest.mark.parametrize(("times", "heading", "jitter"), [(3, 0, 0), (7, 1.6, 0.012)])
def test_each_movement_is_counted_and_no_other(action, times, heading, jitter):
    clip = clip_of(seen_from(one_sided(action, times), heading, jitter))
    assert ask(clip, "How many reps?").short == str(times)
    alike = {"jack": ("jump", "raise"), "squat": ("raise", "sit"), "clap": ("raise",)}.get(action, ())
    counts = {other: ask(clip, question).short for other, question in COUNTED.items() if other not in alike}
    assert counts == {other: str(times * (other == action)) for other in counts}


def test_steps_hops_and_swings():
    assert ask(clip_of(perform("hop", 9)), "How many skips?").short == "9"
    assert ask(clip_of(perform("march", 4)), "How many steps?").short == "8"
    assert ask(clip_of(perform("walk", 3)[:-30]), "How many steps does he take?").short == "6"
    assert ask(clip_of(perform("wave", 5, side="left")), "How many waves?").text == "1 wave, with 5 swings to and fro."


def test_repetitions_that_the_ends_cut_off_are_not_counted():
    answer = ask(clip_of(perform("squat", 5)[45:-40]), "How many squats?")
    assert answer.short == "3" and "cut off" in answer.text and len(answer.spans) == 5
    assert ask(clip_of(perform("raise", 2)[:-42]), "How many arm raises?").short == "2"  # held up at the end


def test_a_hesitation_is_not_a_repetition_and_a_shallow_one_is():
    signal = np.interp(np.arange(200), np.arange(0, 200, 20), [0, 1, 0.8, 1, 0, 0.5, 0, 1, 0, 0])
    assert [round(each.size, 1) for each in repetitions(signal, 0.1)] == [1, 0.5, 1]


@pytest.mark.parametrize(
    ("question", "short"),
    [
        ("What action does the person do after they bow?", "wave"),
        ("What action does the person do before they use their left hand?", "bow"),
        ("What action does the person do after they move forward and before they wave?", "bow"),
        ("What does she do between waving and kicking?", "squat"),
        ("After the squats, what happens?", "kick"),
        ("What direction does the person move before they bow?", "forward"),
        ("What body part does the person use after they squat?", "right leg"),
        ("What body part does the person use while they wave?", "left hand"),
        ("Does she wave with her left or her right hand?", "left hand"),
        ("Does she wave her right hand?", "no"),
        ("How many kicks with the left leg?", "0"),
        ("How many squats after the first squat?", "2"),
        ("Does he bow before or after he kicks?", "before"),
        ("Which comes first, the kick or the wave?", "wave"),
        ("Does he kick before he bows?", "no"),
        ("Does he squat at least 3 times?", "yes"),
        ("Does the person jump or kick?", "kick"),
        ("What does he do last?", "kick"),
        ("List the actions in order", "walk, bow, wave, squat, kick"),
        ("What is the knee angle during the second squat?", "60°"),
        ("What is he doing at 0:04.7?", "bow"),
        ("What does he do after he juggles and before he waves?", "bow"),
        ("What is the total squat count at the end?", "3"),
        ("How many squats at this slow pace?", "3"),
        ("No. of squats?", "3"),
        ("How many times does he go from standing to squatting?", "3"),
        ("Does he do more squats than jumps?", "yes"),
        ("Does he squat for more than 10 seconds?", "no"),
        ("Is the last squat deeper than the first?", "no"),
        ("Is he standing at the end?", "yes"),
        ("Are his knees bent at 11.2 s?", "yes"),
        ("Does he move his right hand while he waves?", "no"),
        ("Which hand is higher at 7.5 s?", "left hand"),
        ("Does he put his right hand above his head?", "no"),
    ],
)
def test_sides_order_and_amounts(show, question, short):
    assert ask(show, question).short == short


def test_unfamiliar_words_are_matched_by_meaning_or_admitted():
    clip, asker = clip_of(perform("jump", 2)), Asker()
    assert asker.ask(clip, "How many times does she spring into the air?").text == "2 jumps."
    assert not asker.ask(clip, "How many times does she do a somersault?").short


def test_the_evidence_is_when_it_happens(show):
    ((start, end, _),) = ask(show, "When does he bow?").spans
    assert 3.7 < start < 4.2 and 5.2 < end < 5.7
    assert float(ask(show, "How fast does she walk?").short.split()[0]) == pytest.approx(1.05, abs=0.2)


@pytest.mark.parametrize(
    "question",
    [
        *("When does she jump?", "How many cartwheels?", "What colour is her shirt?", "Who is she?"),
        *("Any kick at 90 s?", "Does she squat on one leg?", "Why does she bow?", "What does she not do?"),
        *("Is her form good?", "Does she cartwheel twice?", "Does she face the camera?", "What happens at frame 9?"),
    ],
)
def test_it_says_when_it_cannot_tell(show, question):
    answer = ask(show, question)
    assert answer.text.startswith("I cannot tell") and not answer.short


def test_an_answer_owns_up_to_what_it_does_not_check(show):
    assert ask(show, "How many pistol squats?").text == "3 squats. That is all of them: “pistol” is not checked."
    assert "“juggles” is not among" in ask(show, "What does he do after he juggles and before he waves?").text
    assert ask(show, "Does he never bow?").text == "The person bows."


def test_repetitions_are_compared_and_the_rests_timed():
    clip = clip_of(routine(perform("squat", seconds=1.5), perform("squat", seconds=2), perform("squat", seconds=3)))
    assert [ask(clip, f"Do they get {word}?").short for word in ("slower", "faster")] == ["yes", "no"]
    assert ask(clip, "When is the second to last squat?") == ask(clip, "When is the second squat?")
    assert float(ask(clip, "How long is the rest between squats?").short.split()[0]) == pytest.approx(1.6, abs=0.3)


@pytest.mark.parametrize(("name", "count"), [("squats", "5"), ("barbell-squats", "2")])
def test_real_squats_however_the_question_is_phrased(data, capsys, name, count):
    questions = ["How many squats?", "rep count", "How many times do they go down and come back up?", "# of sqauts"]
    assert main(["ask", str(data / "footage" / f"{name}.mp4"), *questions, "How many jumps?"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == [count] * 4 + ["0."]


def test_sitting_is_told_from_squatting_in_real_footage(data):
    clip = open_clip(data / "footage" / "sit-stand-tpose.mp4")
    questions = ["How often does he sit?", "How many squats?", "What does he do after he stands up?"]
    assert [ask(clip, question).short for question in questions] == ["2", "0", "raise hand"]


def test_the_picture_has_its_own_sides_and_frames(data):
    clip = open_clip(data / "footage" / "sit-stand-tpose.mp4")
    questions = ["Does he walk towards the camera at the end?", "Does he move to the left of the screen at the end?"]
    assert [ask(clip, question).short for question in questions] == ["yes", "no"]
    assert ask(clip, f"What happens at frame {np.searchsorted(clip.reels[0].video.times, 6)}?").short == "raise hand"


def test_a_dancer_is_not_taken_for_a_boxer(dancer, library):
    clip = open_clip(dancer)
    assert {ask(clip, f"Does she {verb}?").short for verb in ("clap", "punch", "wave", "jump", "move at 44 s")} == {
        "no"
    }
    assert ask(clip, "Which arm is raised at 58.1 s?").short == "left hand"
    assert ask(clip, "How many times are both hands above her head?").short == "4"


def test_a_second_command_tracks_and_measures_nothing(dancer, library, capsys, monkeypatch, tmp_path):
    assert main(["ask", str(dancer), "What does she do first?", "--frames", str(tmp_path / "a.png")]) == 0
    assert capsys.readouterr().out == "The person raises both arms.\n" and (tmp_path / "a.png").exists()
    monkeypatch.setattr("vmg.ask.clip.analyse", None)
    monkeypatch.setattr(measured, "find_events", None)
    assert main(["ask", str(dancer), "When does she first raise her arms?", "--json"]) == 0
    (span,) = json.loads(capsys.readouterr().out)["evidence"]
    assert span["start"] < 7 < 10 < span["end"]


def test_an_empty_room_has_no_counts(dancer, tmp_path):
    empty = cut(dancer, tmp_path / "empty.mkv", range(12), lambda picture, index: picture[:64, :64].copy())
    assert "no person" in ask(open_clip(empty), "How many squats?").text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Ask something"),
        ([" "], "empty"),
        (["Why?", "--modality", "video"], "--model"),
        (["Is it karate?", "--vlm", "x"], "no language model"),
    ],
)
def test_mistakes_get_one_message(tmp_path, capsys, arguments, message):
    np.save(tmp_path / "a.npy", humanml.from_landmarks(perform("bow")))
    assert main(["ask", str(tmp_path / "a.npy"), *arguments]) == 1
    assert message in capsys.readouterr().err


def test_segments_get_names_that_the_action_rule_reads(dancer, library, tmp_path):
    names = as_names(name_segments(library, Asker("none")))
    raised = tagged(replace(library, names=names))["raise both hands"]
    assert any(9 * 25 in nodes for nodes in raised) and not any(44 * 25 in nodes for nodes in raised)
    copy = shutil.copy(dancer, tmp_path / "take.avi")
    assert main(["ask", str(copy), "--tags", str(tmp_path / "take.json"), "--vlm", "none"]) == 0
    assert set(tagged(load_library([copy]))["raise both hands"]) == set(raised)
    assert main(["ask", str(copy), "--tags", str(tmp_path / "take.json")]) == 1  # never overwritten


def test_the_best_model_that_the_device_holds_is_chosen():
    present = ["Qwen3-VL-8B-Instruct", "Qwen3-VL-2B-Instruct"]
    assert [best(present, gigabytes) for gigabytes in (24, 8, 0)] == [*present, SMALLEST]


def test_the_model_looks_once_and_admits_what_is_not_there(dancer, library, monkeypatch):
    monkeypatch.setattr("vmg.ask.clip.KEY_FRAMES", 2)  # each takes seconds
    clip, asker = open_clip(Source(dancer, 1, 60)), Asker(SMALLEST)
    answer = asker.ask(clip, "What colour is the background?")
    assert "blue" in answer.text.lower() and answer.source == SMALLEST
    monkeypatch.setattr(type(clip), "frames", lambda *arguments: pytest.fail("the frames were read again"))
    assert asker.ask(clip, "What colour is the dog?").text.startswith("I cannot tell")
    assert asker.ask(clip, "Is there a person?").short == "yes"
