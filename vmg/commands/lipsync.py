"""`vmg lipsync VIDEO AUDIO -o OUT`"""

import argparse
import sys
from pathlib import Path

from tqdm import tqdm

from ..errors import UserError
from ..library.folders import video_files
from ..progress import Progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, engine = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("video", type=Path, metavar="VIDEO")
    add("audio", type=Path, metavar="AUDIO", help="the speech, in an audio or a video file")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help=".mp4 or .mov; .mkv is lossless")
    footage = "videos or folders of the same person talking (default: VIDEO)"
    engine("--mouths", type=Path, nargs="+", action="extend", default=[], metavar="REF", help=footage)
    engine("--wav2lip", type=Path, metavar="F.pth", help="paint the mouth with this Wav2Lip checkpoint instead")
    add("--person", type=int, default=0, metavar="N", help="0 is the most prominent; 1, 2, ... count from the left")
    add("--device", default="cpu", help="for Wav2Lip, such as cuda or mps (default: cpu)")


def run(args: argparse.Namespace, progress: Progress) -> None:
    from ..library.clip import Source, analyse
    from ..lipsync.faces import Body
    from ..lipsync.sync import Engine, lip_sync, own_mouths
    from ..media.audio import read_sound
    from ..media.encode import check_output
    from ..metrics.networks import usable_device

    if args.person < 0:
        raise UserError("The person's number cannot be negative.")
    donors = [file for footage in args.mouths for file in video_files(footage)]
    check_output(args.output, [args.video, args.audio, *donors])
    sound = read_sound(args.audio, progress)
    engine: Engine | None = None
    if args.wav2lip:
        from ..lipsync.wav2lip import Wav2Lip
        from ..lipsync.wav2lip_network import load_generator

        engine = Wav2Lip(load_generator(args.wav2lip).to(usable_device(args.device)))
    clip = analyse(Source(args.video), args.person, progress)
    engine = engine or own_mouths([analyse(Source(file), args.person, progress) for file in donors] or [clip], progress)
    notes = lip_sync(Body.of(clip), sound, engine, args.output, progress)
    tqdm.write("\n".join([*notes, f"Wrote {args.output}."]), file=sys.stderr)
