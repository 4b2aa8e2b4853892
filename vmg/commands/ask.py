"""`vmg ask FILE QUESTION...`"""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ..ask.models import AUTO, NONE
from ..errors import UserError
from ..files import check_writable
from ..humocon.defaults import MODALITIES
from ..progress import Progress

if TYPE_CHECKING:
    from ..ask.answer import Asker


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a video, a folder of videos, a .bvh or .npy file, or a question set")
    add("questions", nargs="*", metavar="QUESTION", help="each in quotes")
    add("--json", action="store_true", help="print each answer with its evidence as one line of JSON")
    add("--frames", type=Path, metavar="F.png", help="draw the frames that bear each answer out")
    add("--tags", type=Path, metavar="F.json", help="name the video's segments, and write them as a tag file")
    add("--person", type=int, default=0, metavar="N", help="whom to follow, if there are several people")
    add("--vlm", type=language_model, default=AUTO, help=f"the vision-language model's name or folder, or {NONE}")
    add("--model", type=Path, metavar="F.safetensors", help="answer with this HuMoCon checkpoint instead")
    add("--modality", choices=MODALITIES, default="auto", help="what HuMoCon reads")
    add("--device", help="such as cpu, cuda or mps (default: the fastest there is)")
    add = parser.add_argument_group("for a question set").add_argument
    add("-o", "--output", type=Path, metavar="F.jsonl", help="write the answers here (default: standard output)")
    add("--split", default="", help="only this part, such as test")
    add("--clips", type=Path, metavar="FOLDER", help="where its clips are (default: beside it)")


def language_model(text: str) -> str | Path:
    return Path(text) if (Path(text) / "config.json").is_file() else text


def run(args: argparse.Namespace, progress: Progress) -> None:
    """Print one answer on each line. The evidence goes to standard error."""
    from ..ask.answer import Asker
    from ..ask.questions import is_question_set
    from ..metrics.networks import usable_device

    outputs = {".jsonl": args.output, ".png": args.frames, ".json": args.tags}
    for suffix, file in outputs.items():
        if file and file.suffix.lower() != suffix:
            raise UserError(f"Cannot write {file.name}. Give it a name that ends with {suffix}.")
        if file:
            check_writable(file, [args.file])
    if args.modality != "auto" and not args.model:
        raise UserError("--modality is for HuMoCon. Give its checkpoint with --model.")
    device = args.device and usable_device(args.device)
    asker = Asker(args.vlm, args.model, args.modality, device=device, progress=progress)
    if is_question_set(args.file):
        if args.questions or args.frames or args.tags:
            raise UserError(f"{args.file.name} is a question set. To ask questions of your own, name a clip instead.")
        _answer_set(args, asker)
    elif args.output or args.split or args.clips:
        raise UserError("-o, --split and --clips are for a question set, such as questions.jsonl.")
    elif not args.questions and not args.tags:
        raise UserError(f'Ask something, as in: vmg ask {args.file.name} "How many squats are there?"')
    else:
        _answer_clip(args, asker)


def _answer_set(args: argparse.Namespace, asker: "Asker") -> None:
    from ..ask.batch import answer_all, summary
    from ..ask.questions import answer_lines, read_questions, write_answers

    answered = answer_all(read_questions(args.file, args.split, args.clips), asker, args.person)
    if args.output:
        write_answers(args.output, answered)
    else:
        sys.stdout.writelines(answer_lines(answered))
    print(summary(answered), file=sys.stderr)


def _answer_clip(args: argparse.Namespace, asker: "Asker") -> None:
    import numpy as np

    from ..ask.clip import MOTION_SUFFIXES, library_clip, open_clip
    from ..ask.evidence import evidence_frames, place
    from ..library.load import load_library
    from ..media.encode import write_png

    progress, sheet = asker.progress, []
    if args.tags:
        from ..ask.naming import name_segments, write_tags

        if args.file.is_dir() or args.file.suffix.lower() in MOTION_SUFFIXES:
            raise UserError("A tag file belongs to one video. Name a video file.")
        if args.tags.exists():
            raise UserError(f"{args.tags} exists, and may hold names of your own. Delete it, or choose another name.")
        write_tags(args.tags, name_segments(load_library([args.file], person=args.person, progress=progress), asker))
    if args.file.is_dir():
        clip = library_clip(load_library([args.file], person=args.person, progress=progress))
    else:
        clip = open_clip(args.file, args.person, progress)
    for question in args.questions:
        answer = asker.ask(clip, question)
        if args.json:
            found = [{"start": round(s[0], 2), "end": round(s[1], 2), "shows": s[2]} for s in answer.spans]
            fields = {"question": question, "answer": answer.text, "short": answer.short, "source": answer.source}
            print(json.dumps(fields | {"evidence": found}), flush=True)
        else:
            print(answer.text.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding), flush=True)
            sys.stderr.writelines(f"  {place(clip, span)}: {span[2]}\n" for span in answer.spans)
        if args.frames:
            sheet.append(np.hstack(list(evidence_frames(clip, answer, progress))))
    if sheet:
        width = max(row.shape[1] for row in sheet)
        write_png(args.frames, np.vstack([np.pad(row, ((0, 0), (0, width - row.shape[1]), (0, 0))) for row in sheet]))
