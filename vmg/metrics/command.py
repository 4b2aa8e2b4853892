"""`vmg metrics REAL GENERATED`"""

import argparse
from pathlib import Path

from ..errors import UserError
from ..library.folders import video_files
from ..progress import Progress
from .names import MEASURES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("real", type=Path, metavar="REAL", help="the true video or a folder; with --report, the reference footage")
    add("generated", type=Path, metavar="GENERATED", help="the video to score, or a folder")
    add("--report", type=Path, metavar="F.json", help="what `vmg make --report` wrote for GENERATED")
    add("--music", type=Path, metavar="F", help="for the beat score (default: GENERATED's own sound)")
    add("--only", type=lambda text: text.split(","), default=list(MEASURES), help=f"some of {','.join(MEASURES)}")
    add("--box", action="store_true", help="take PSNR, MOVIE, LPIPS and FVD in the person's box")
    add("--person", type=int, default=0, metavar="N", help="whom to follow, if there are several people")
    add("--lpips-side", type=int, default=0, metavar="PIXELS", help="scale larger pictures down to this for LPIPS")
    add("--device", default="cpu", help="for LPIPS and FVD, such as cuda or mps (default: cpu)")
    add("--plot", type=Path, metavar="F.png", help="draw the per-frame scores")


def run(args: argparse.Namespace, progress: Progress) -> None:
    """Print the scores as JSON."""
    from ..media.audio import read_sound, sound_of
    from ..media.encode import write_png
    from .frames import FileFrames
    from .networks import Networks
    from .plot import plot
    from .report import read_report
    from .score import Request, score

    if args.plot and (args.plot.suffix.lower() != ".png" or args.plot.is_dir()):
        raise UserError(f"Cannot write the plot to {args.plot}. Give it a file name that ends with .png.")
    _check_device(args.device)
    report = read_report(args.report) if args.report else None
    files = video_files(args.real)
    if report:  # a folder may hold videos that the library left out
        files = [file for file in files if file.name in (report.get("clips") or ())] or files
    real, generated = [FileFrames(file) for file in files], [FileFrames(file) for file in video_files(args.generated)]
    sound = None
    if args.music:
        sound = read_sound(args.music)
    elif "beats" in args.only and args.generated.is_file():
        sound = sound_of(args.generated)
    truth, reference = ([], real) if report else (real, [])
    request = Request(generated, truth, reference, report, sound, args.only, args.box, args.person, args.lpips_side)
    scores = score(request, Networks(args.device), progress)
    print(scores.to_json())
    if args.plot:
        write_png(args.plot, plot(scores))


def _check_device(name: str) -> None:
    if name == "cpu":
        return
    import torch

    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:  # which one depends on how torch was built
        raise UserError(f"PyTorch cannot use the device {name} here. Leave --device out to use the CPU.") from error
