"""Reading BVH files, and finding the body in their skeletons."""

import numpy as np
import pytest

from vmg.errors import UserError
from vmg.mdm.takes import captured_take
from vmg.mocap.bvh import find_bvh, read_bvh
from vmg.mocap.landmarks import body_landmarks
from vmg.tracking import skeleton

ARM = """HIERARCHY
ROOT base
{
  OFFSET 9 9 9
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT upper arm
  {
    OFFSET 0 2 0
    CHANNELS 3 Xrotation Yrotation Zrotation
    End Site
    {
      OFFSET 1 0 0
    }
  }
}
MOTION
Frames: 3
Frame Time: 0.04
0 0 0 0 0 0 0 0 0
1 2 3 90 90 0 0 0 0
0 0 0 0 0 0 90 0 90
"""
# A turn applies about the axes that the channels before it have already turned.
POSITIONS = [[(0, 0, 0), (0, 2, 0), (1, 2, 0)], [(1, 2, 3), (1, 2, 5), (1, 3, 5)], [(0, 0, 0), (0, 2, 0), (0, 2, 1)]]

NAMINGS = {
    "cmu": "{Side}Shoulder {Side}Arm {Side}ForeArm {Side}Hand {Side}UpLeg {Side}Leg {Side}Foot",
    "daz": "{s}Collar {s}Shldr {s}ForeArm {s}Hand {s}Thigh {s}Shin {s}Foot",
    "bandai": "Shoulder_{S} UpperArm_{S} LowerArm_{S} Hand_{S} UpperLeg_{S} LowerLeg_{S} Foot_{S}",
    "biovision": "{Side}Collar {Side}Shoulder {Side}Elbow {Side}Wrist {Side}Hip {Side}Knee {Side}Ankle",
    "blender": "shoulder.{S} upper_arm.{S} forearm.{S} hand.{S} thigh.{S} shin.{S} foot.{S}",
    "biped": "_{S}_Clavicle _{S}_UpperArm _{S}_Forearm _{S}_Hand _{S}_Thigh _{S}_Calf _{S}_Foot",
}


def human(naming="cmu", prefix="", axes=(0, 1, 2), frames=3, head_turns=0.0):
    """A T-pose that faces +z with a torso of 50, whose head turns from side to side."""

    def joint(name, offset, inside, keyword="JOINT"):
        channels = "CHANNELS 3 Zrotation Xrotation Yrotation"
        return f"{keyword} {prefix}{name}\n{{\nOFFSET {numbers(offset)}\n{channels}\n{inside}}}\n"

    def numbers(offset):
        return " ".join(str(offset[axis]) for axis in axes)

    def chain(names, offsets):
        if not names:
            return f"End Site\n{{\nOFFSET {numbers(offsets[0])}\n}}\n"
        return joint(names[0], offsets[0], chain(names[1:], offsets[1:]))

    body = chain(["Head"], [(0, 60, 0), (0, 10, 0)])
    for side, x in (("Left", 1), ("Right", -1)):
        names = NAMINGS[naming].format(Side=side, S=side[0], s=side[0].lower()).split()
        body += chain(names[:4], [(5 * x, 50, 0), (15 * x, 0, 0), (30 * x, 0, 0), (25 * x, 0, 0), (8 * x, 0, 0)])
        body += chain(names[4:], [(10 * x, 0, 0), (0, -45, 0), (0, -40, 0), (0, -5, 15)])
    values = np.zeros((frames, 48))
    values[:, 5] = np.linspace(-head_turns, head_turns, frames)
    rows = "\n".join(" ".join(map(str, row)) for row in values)
    return f"HIERARCHY\n{joint('Hips', (0, 0, 0), body, 'ROOT')}MOTION\nFrames: {frames}\nFrame Time: 0.04\n{rows}\n"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "take.bvh"
        path.write_bytes(text.encode())
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        ARM,
        "\ufeff" + ARM.replace("\n", "\r\n"),
        ARM.replace("\n", "\r"),
        ARM.replace("\n", " \n\n").replace("  ", "\t"),
        ARM.replace("base\n{", "base {").replace("End Site", "End site").replace("Frames: 3", "Frames:3"),
        ARM.replace("Frames: 3", "Frames: 4").replace("rotation", "Rotation"),
        ARM.replace("90", "9e+01").rstrip(),
    ],
)
def test_forward_kinematics_however_the_file_is_laid_out(saved, text):
    motion = read_bvh(saved(text))
    assert (motion.names, motion.parents, motion.fps) == (("base", "upper arm", ""), (-1, 0, 1), 25)
    np.testing.assert_allclose(motion.positions, POSITIONS, atol=1e-12)


def test_position_channels_on_a_joint_replace_its_offset(saved):
    motion = read_bvh(saved(ARM.replace("3 Xrotation Yrotation Zrotation", "3 Xposition Yposition Zposition")))
    np.testing.assert_allclose(motion.positions[2, 1], (90, 0, 90))


@pytest.mark.parametrize("name", ["Root", "Bip01 Root", "joint", "Offset", "joint 1"])
def test_a_joint_may_be_named_like_a_keyword(saved, name):
    assert read_bvh(saved(ARM.replace("base", name))).names[0] == name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no MOTION section"),
        (ARM[:-6], "line 21 has 7 numbers instead of 9"),
        (ARM.replace("Frames: 3", "Frames: 30"), "announces 30 frames and holds 3"),
        (ARM.replace("1 2 3", "1,5 2 3"), r"line 20 must hold only numbers, written like 1\.5"),
        (ARM.replace("1 2 3", "nan 2 3"), "line 20 .* not a finite number"),
        (ARM.replace("0.04", "0"), "Frame Time is 0"),
        (ARM.replace("0.04", "30"), "Frame Time is 30"),
        (ARM.replace("OFFSET 0 2 0", "OFFSET 0 2"), "OFFSET of upper arm"),
        (ARM.replace("    OFFSET 0 2 0\n", ""), "upper arm has no OFFSET"),
        (ARM.replace("3 Xrotation", "3 Wrotation"), "CHANNELS of upper arm"),
        (ARM.replace("}\nMOTION", "MOTION"), "closing brace"),
        (ARM.replace("}\nMOTION", "}\n}\nMOTION"), "outside any joint"),
    ],
)
def test_a_broken_file_is_explained(saved, text, message):
    with pytest.raises(UserError, match=rf"take\.bvh.*{message}"):
        read_bvh(saved(text))


def test_finding_files(tmp_path):
    for name in ("a.bvh", "._a.bvh", "more/B.BVH", "none/notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [file.name for file in find_bvh([tmp_path, tmp_path / "a.bvh"])] == ["a.bvh", "B.BVH"]
    with pytest.raises(UserError, match=r"no \.bvh files"):
        find_bvh([tmp_path / "none"])
    with pytest.raises(UserError, match=r"Cannot read .*missing\.bvh"):
        read_bvh(tmp_path / "missing.bvh")


@pytest.mark.parametrize(
    ("naming", "prefix"),
    [*((naming, "") for naming in NAMINGS), ("cmu", "mixamorig:"), ("cmu", "mixamorig1_"), ("biped", "Bip01 ")],
)
def test_common_namings_give_the_same_body(saved, naming, prefix):
    points = body_landmarks(read_bvh(saved(human(naming, prefix))))[0]
    pairs = (skeleton.SHOULDERS, skeleton.ELBOWS, skeleton.WRISTS, skeleton.HIPS, skeleton.KNEES, skeleton.ANKLES)
    left, right = points[np.transpose([*pairs, skeleton.TOES])]
    expected = [(20, 50, 0), (50, 50, 0), (75, 50, 0), (10, 0, 0), (10, -45, 0), (10, -85, 0), (10, -90, 15)]
    np.testing.assert_allclose(left, expected)
    np.testing.assert_allclose(right, left * (-1, 1, 1))
    assert points[skeleton.EARS[0], 0] > points[skeleton.EYES[0], 0] > 0 > points[skeleton.MOUTH[1], 0]
    assert points[skeleton.NOSE, 2] > 0 > points[skeleton.HEELS[0], 2]
    assert points[skeleton.INDEXES[0], 0] > 75


def test_the_face_turns_with_the_head(saved):
    x, _, z = body_landmarks(read_bvh(saved(human(head_turns=40))))[:, skeleton.NOSE].T
    np.testing.assert_allclose(np.degrees(np.arctan2(x, z)), (-40, 0, 40), atol=1e-6)


def test_an_unknown_skeleton_lists_its_joints(saved):
    with pytest.raises(UserError, match=r"left upperarm.*base, upper arm"):
        body_landmarks(read_bvh(saved(ARM)))


def test_a_z_up_file_is_stood_upright(saved):
    expected = captured_take(saved(human())).points
    np.testing.assert_allclose(captured_take(saved(human(axes=(2, 0, 1)))).points, expected, atol=1e-6)
