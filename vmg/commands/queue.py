"""`vmg queue WORKFLOW.json [--set NODE.INPUT=VALUE]`"""

import argparse
import json
from pathlib import Path

from ..progress import Progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("workflow", type=Path, metavar="WORKFLOW.json", help="in API format")
    add("--set", action="append", default=[], metavar="NODE.INPUT=VALUE", help="NODE is an id, a title or a class")
    add("--server", default="http://127.0.0.1:8188", metavar="URL", help="default: %(default)s")


def run(args: argparse.Namespace, progress: Progress) -> None:
    """Print the output nodes' results as JSON."""
    from ..client import Client, assign, read_workflow

    workflow = read_workflow(args.workflow)
    for assignment in args.set:
        assign(workflow, assignment)
    print(json.dumps(Client(args.server).run(workflow, progress), indent=2))
