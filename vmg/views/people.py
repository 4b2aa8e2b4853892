"""The people who can be followed in a clip."""

from ..library.clip import Clip
from ..library.scan import survey_frames
from ..media.colour import Colour
from ..media.decode import Reader
from ..media.video import Format
from ..progress import silent
from ..tracking.follower import Follower
from ..tracking.given import GivenPoses
from ..tracking.networks import PICTURE_PIXELS, PoseNetworks
from ..tracking.skeleton import HIPS, SHOULDERS
from .footage import box_of
from .shelf import Data


def people_view(clip: Clip) -> list[Data]:
    """When and where to picture person 1, person 2 and so on."""
    video = clip.video
    found: list[Data] = []
    tracked = Format(video.format.width, video.format.height, video.format.fps, Colour()).within(PICTURE_PIXELS)
    networks = PoseNetworks(tracked.colour, silent)
    given = GivenPoses(clip.source.tracks, networks)
    follower = Follower(given if clip.source.tracks else networks, [], 0)
    with Reader(video, tracked) as reader:
        for frame in survey_frames(video, range(clip.scan.first, clip.scan.first + len(clip.scan.poses))):
            given.frame = frame
            poses = [one.sighting.pose[:, :2] for one in follower.everyone(reader[frame])]
            poses.sort(key=lambda pose: pose[[*SHOULDERS, *HIPS], 0].mean())
            for pose in poses[len(found) :]:
                found.append({"time": float(video.times[frame]), "box": box_of(pose, tracked.width, tracked.height)})
    return found
