"""`vmg metrics REAL GENERATED`"""

import argparse
from pathlib import Path

from ..ask.judge import ENDPOINT, PROTOCOLS
from ..ask.models import AUTO
from ..ask.questions import is_question_set, read_questions
from ..commands.ask import language_model
from ..errors import UserError
from ..library.folders import video_files
from ..progress import Progress
from .names import MEASURES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("real", type=Path, metavar="REAL", help="the true video or a folder; with --report, the reference footage")
    add("generated", type=Path, metavar="GENERATED", help="the video to score, or a folder")
    add("--report", type=Path, metavar="F.json", help="what `vmg make --report` wrote for GENERATED")
    add("--music", "--speech", type=Path, metavar="F", help="for the beat and lip scores (default: GENERATED's sound)")
    add("--only", type=lambda text: text.split(","), default=list(MEASURES), help=f"some of {','.join(MEASURES)}")
    add("--box", action="store_true", help="take PSNR, MOVIE, LPIPS and FVD in the person's box")
    add("--person", type=int, default=0, metavar="N", help="whom to follow, if there are several people")
    add("--lpips-side", type=int, default=0, metavar="PIXELS", help="scale larger pictures down to this for LPIPS")
    add("--device", default="cpu", help="for LPIPS, FVD and a judge, such as cuda or mps (default: cpu)")
    add("--plot", type=Path, metavar="F.png", help="draw the per-frame scores")
    add = parser.add_argument_group("when REAL is a question set and GENERATED holds its answers").add_argument
    add("--split", default="", help="only this part, such as test")
    add("--judge", choices=PROTOCOLS, help="have a language model mark the answers too")
    add("--judge-model", default="", metavar="NAME", help=f"a name or a folder; {ENDPOINT} uses VMG_JUDGE_URL")
    add("--judge-url", default="", metavar="URL", help="an OpenAI-compatible endpoint that serves --judge-model")
    add("--judge-key", default="", metavar="KEY", help="its key (default: VMG_JUDGE_KEY)")


def run(args: argparse.Namespace, progress: Progress) -> None:
    """Print the scores as JSON."""
    from ..media.audio import read_sound, sound_of
    from ..media.encode import write_png
    from .frames import FileFrames
    from .networks import Networks, usable_device
    from .plot import plot
    from .report import read_report
    from .score import Request, score

    if args.plot and (args.plot.suffix.lower() != ".png" or args.plot.is_dir()):
        raise UserError(f"Cannot write the plot to {args.plot}. Give it a file name that ends with .png.")
    usable_device(args.device)
    if is_question_set(args.real) or is_question_set(args.generated):
        return _score_answers(args, progress)
    report = read_report(args.report) if args.report else None
    files = video_files(args.real)
    if report:  # a folder may hold videos that the library left out
        files = [file for file in files if file.name in (report.get("clips") or ())] or files
    real, generated = [FileFrames(file) for file in files], [FileFrames(file) for file in video_files(args.generated)]
    sound = None
    if args.music:
        sound = read_sound(args.music)
    elif {"beats", "lips"} & set(args.only) and args.generated.is_file():
        sound = sound_of(args.generated)
    truth, reference = ([], real) if report else (real, [])
    request = Request(generated, truth, reference, report, sound, args.only, args.box, args.person, args.lpips_side)
    scores = score(request, Networks(args.device), progress)
    print(scores.to_json())
    if args.plot:
        write_png(args.plot, plot(scores))


def _score_answers(args: argparse.Namespace, progress: Progress) -> None:
    from ..ask.judge import local_judge, remote_judge
    from ..ask.scoring import mark, paired

    if not (is_question_set(args.real) and is_question_set(args.generated)):
        raise UserError("Give two videos, or a question set and the answers that `vmg ask` wrote for it.")
    answered = paired(read_questions(args.real, args.split), read_questions(args.generated))
    judge, model = None, args.judge_model
    if not args.judge and (model or args.judge_url or args.judge_key):
        raise UserError(f"Name the judge's protocol too: --judge {' or --judge '.join(PROTOCOLS)}.")
    if args.judge and (args.judge_url or model == ENDPOINT):
        judge = remote_judge(args.judge, args.judge_url, "" if model == ENDPOINT else model, args.judge_key, progress)
    elif args.judge:
        judge = local_judge(args.judge, language_model(model or AUTO), device=args.device, progress=progress)
    print(mark(answered, judge, progress).to_json())
