"""Running API-format workflows on a ComfyUI server, over HTTP."""

import json
import time
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import Any

from .errors import UserError
from .progress import Progress, silent

Workflow = dict[str, dict[str, Any]]


def read_workflow(path: Path) -> Workflow:
    try:
        workflow = json.loads(path.read_bytes())
    except ValueError as error:
        raise UserError(f"{path.name} is not valid JSON ({error}). Export it again with Export (API).") from error
    nodes = workflow.values() if isinstance(workflow, dict) else []
    if not nodes or not all(isinstance(node, dict) and {"class_type", "inputs"} <= node.keys() for node in nodes):
        raise UserError(f"{path.name} is not in API format. Open it in ComfyUI and choose File, Export (API).")
    return workflow


def assign(workflow: Workflow, assignment: str) -> None:
    """Apply NODE.INPUT=VALUE. The value is text where the input holds text, and JSON otherwise."""
    target, equals, text = assignment.partition("=")
    name, _, field = target.strip().partition(".")
    if not (equals and field):
        raise UserError(f"Write --set as NODE.INPUT=VALUE, such as RuleSearch.seed=3, not {assignment}.")
    names = {
        key: (key, node["class_type"].removeprefix("VMG_"), node["class_type"], node.get("_meta", {}).get("title"))
        for key, node in workflow.items()
    }
    found = [key for key in workflow if name in names[key]]
    if len(found) != 1:
        listed = ", ".join(f"{key} ({names[key][1]})" for key in found or workflow)
        raise UserError(f"{'Several nodes are' if found else 'No node is'} called {name}. Choose from: {listed}.")
    inputs = workflow[found[0]]["inputs"]
    if field not in inputs:
        raise UserError(f"{name} has no input {field} in this workflow. Choose from: {', '.join(inputs)}.")
    try:
        inputs[field] = text if isinstance(inputs[field], str) else json.loads(text.lower())
    except ValueError:
        raise UserError(f"{target} takes a value like {json.dumps(inputs[field])}, not {text}.") from None


class Client:
    def __init__(self, server: str) -> None:
        self.server = (server if "://" in server else f"http://{server}").rstrip("/")

    def run(self, workflow: Workflow, progress: Progress = silent) -> dict[str, Any]:
        """Wait for the job, and give its outputs by node. Cancelling this cancels the job."""
        job = self.queue(workflow)
        try:
            return self.outputs(job, progress)
        except KeyboardInterrupt:
            with suppress(UserError):
                self.call("queue", {"delete": [job]})
                self.call("interrupt", {"prompt_id": job})
            raise

    def queue(self, workflow: Workflow) -> str:
        answer = self.call("prompt", {"prompt": workflow})
        if answer.get("node_errors"):  # the server would run the other outputs and call that success
            self.call("queue", {"delete": [answer["prompt_id"]]})
            raise UserError(_refusal(answer))
        return answer["prompt_id"]

    def outputs(self, job: str, progress: Progress = silent) -> dict[str, Any]:
        while any(item[1] == job for items in self.call("queue").values() for item in items):
            progress("Waiting for ComfyUI", 0, 1)
            time.sleep(0.1)
        entry = self.call(f"history/{job}").get(job)
        events = dict(entry["status"]["messages"]) if entry else {}
        if failure := events.get("execution_error"):
            raise UserError(f"{failure['node_type']} failed: {failure['exception_message'].strip()}")
        if "execution_success" not in events:
            raise UserError("The job was cancelled on the server.")
        return entry["outputs"]

    def call(self, route: str, body: object = None) -> Any:
        """GET, or POST if there is a body."""
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.server}/{route}", data, {"Content-Type": "application/json"})
        try:
            with urllib.request.urlopen(request, timeout=600) as response:
                return json.loads(response.read() or "null")
        except (OSError, ValueError) as error:
            if isinstance(error, urllib.error.HTTPError) and error.headers.get_content_type() == "application/json":
                raise UserError(_refusal(json.load(error))) from error
            raise UserError(f"No ComfyUI answers at {self.server} ({error}). Start it, or give --server.") from error


def _refusal(answer: dict[str, Any]) -> str:
    nodes = answer.get("node_errors", {}).values()
    reasons = [f"{node['class_type']}: {e['message']}: {e['details']}" for node in nodes for e in node["errors"]]
    return "The server refused the workflow. " + ("\n".join(reasons) or answer["error"]["message"])
