"""Question sets: reading, answering, scoring and judging them, from the command and on the real host."""

import json
import re
import shutil
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import pytest
from host import workflow
from puppet import perform

from vmg.ask.judge import ACTIVITYNET, BABEL, Verdict, parse_verdict
from vmg.ask.questions import read_questions
from vmg.ask.scoring import exact
from vmg.cli import main
from vmg.errors import UserError
from vmg.library.cache import cache_folder
from vmg.mocap import humanml

ROWS = [
    {"clip": "squats.npy", "question": "How many squats, in all?", "answer": "three", "type": "count"},
    {"clip": "wave.npy", "question": "Which hand waves?", "answer": "The left hand.", "type": "body_part"},
    {"clip": "squats.npy", "question": "How many jumps?", "answer": 2, "type": "count"},
    {"clip": "lost.npy", "question": "How many bows?", "answer": 1, "type": "count"},
]
KEY = "sk-not-a-real-key"


def write_set(folder):
    folder.mkdir(exist_ok=True)
    np.save(folder / "squats.npy", humanml.from_landmarks(perform("squat", 3)))
    np.save(folder / "wave.npy", humanml.from_landmarks(perform("wave", 4, side="left")))
    (folder / "questions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    return folder / "questions.jsonl"


@pytest.fixture
def files(tmp_path, capsys):
    questions, answers = str(write_set(tmp_path)), str(tmp_path / "answers.jsonl")
    assert main(["ask", questions, "-o", answers]) == 0
    assert "Answered 3 of 4 questions. 1 have no usable clip" in capsys.readouterr().err
    return questions, answers


@pytest.fixture
def endpoint():
    """An OpenAI-compatible server on loopback that gives its `replies` in turn: texts, or status codes."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.asked.append((self.path, self.headers["Authorization"], body))
            reply = server.replies.pop(0)
            self.send_response(reply if isinstance(reply, int) else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": reply}}], "echo": KEY}).encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '\n{"Video": "b/a.mp4", "question": "Up, or down?", "answer": 5.0}\r\n\n'),
        ("a.json", '[\n {"clip": "b/a.mp4",\n "question": "Up, or down?", "answer": "5"}]'),
        ("a.csv", '\ufeffClip,Question,Answer\r\nb\\a.mp4,"Up, or down?",5\r\n,,\r\n'),
        ("a.csv", "sep=;\nMy questions;;\n\nanswer; question; file\n5; Up, or down?; b/a.mp4\n"),
        ("a.tsv", "clip\tquestion\tanswer\nb/a.mp4\tUp, or down?\t5\n"),
    ],
)
def test_sets_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    (found,) = read_questions(tmp_path / name)
    assert (found.clip, found.question, found.answer) == (tmp_path / "b" / "a.mp4", "Up, or down?", "5")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", b"clip,question,answer\na.mp4,Up, or down?,5\n", "line 2 has more values"),
        ("a.csv", "clip,question\na.mp4,Où?\n".encode("cp1252"), "UTF-8"),
        ("a.jsonl", b'{"clip": "a", "question": "b"}\n{"clip": "a"}\n', "line 2 has no question"),
        ("a.jsonl", b'{"clip": "a", "question": "b"}\n{"clip": \n', "line 3"),
    ],
)
def test_a_faulty_set_is_refused_by_line(tmp_path, name, text, message):
    (tmp_path / name).write_bytes(text)
    with pytest.raises(UserError, match=message):
        read_questions(tmp_path / name)


def test_the_benchmarks_own_files(tmp_path):
    entry = {"babel_id": "77", "query_type": "query_action", "relation_type": "after", "question": "q", "answer": "a"}
    contents = {
        "questions.json": {name: entry | {"question_id": name, "program": [{}]} for name in ("000001", "000002")},
        "split_question_ids.json": {"train": ["000001"], "test": ["000002"]},
        "val_q.json": [{"video_name": "xy-Z", "question": "is it day", "question_id": "v_xy-Z_3"}],
        "val_a.json": [{"answer": "no", "type": 3, "question_id": "v_xy-Z_3"}],
        "v_xy-Z.mkv": "",
    }
    for name, content in contents.items():
        (tmp_path / name).write_text(json.dumps(content))
    (babel,), (net,) = read_questions(tmp_path / "questions.json", "test"), read_questions(tmp_path / "val_q.json")
    assert (babel.id, babel.type, babel.relation) == ("000002", "action", "after")
    assert babel.clip == tmp_path / "motion_sequences" / "77" / "joints.npy"
    assert (net.clip.name, net.answer, net.type) == ("v_xy-Z.mkv", "no", "yes/no")


def test_exact_match_is_not_lenient():
    assert exact("Five.", "5") and exact("the Left hand", "left hand")
    assert not any(exact(*pair) for pair in [("left", "left hand"), ("sit or walk", "sit"), ("", ""), ("1.5", "15")])


def test_a_set_is_answered_and_scored_by_type(files, capsys):
    assert main(["metrics", *files]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert (scores["questions"], scores["unanswered"], scores["exact_match"]) == (4, 1, 0.5)
    assert {name: row["exact_match"] for name, row in scores["by_type"].items()} == {"body_part": 1, "count": 1 / 3}


@pytest.mark.parametrize(
    ("protocol", "reply", "verdict"),
    [
        (BABEL, "**Mark: 0.5**", Verdict(0.5)),
        (BABEL, "1.0", Verdict(1)),
        *((BABEL, reply, None) for reply in ("0, 0.5 or 1", "0.7", "-1", "correct", "")),
        (ACTIVITYNET, "```{'pred': 'yes', 'score': 4.8}```", Verdict(1, 4.8)),
        (ACTIVITYNET, "No, 1/5", Verdict(0, 1)),
        *((ACTIVITYNET, reply, None) for reply in ("yes", '{"pred": "yes", "score": 9}', "yes or no, 3")),
    ],
)
def test_verdicts(protocol, reply, verdict):
    assert parse_verdict(reply, protocol) == verdict


@pytest.mark.parametrize(
    ("protocol", "replies", "expected"),
    [
        (BABEL, ["1", "0.5", "hard to say"], {"judge_accuracy": 0.375}),
        (ACTIVITYNET, ["yes 5", "?", '{"pred": "no", "score": 1}'], {"judge_accuracy": 0.25, "judge_score": 1.5}),
    ],
)
def test_both_protocols_on_an_endpoint(files, endpoint, capsys, monkeypatch, protocol, replies, expected):
    monkeypatch.setenv("VMG_JUDGE_KEY", KEY)
    endpoint.replies = replies
    assert main(["metrics", *files, "--judge", protocol, "--judge-url", endpoint.url, "--judge-model", "m"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out).items() >= (expected | {"unparsable": 1}).items() and KEY not in "".join(printed)
    path, key, body = endpoint.asked[1]
    assert (path, key, body["model"]) == ("/v1/chat/completions", f"Bearer {KEY}", "m")
    assert 'Given answer: "left hand"' in body["messages"][0]["content"]


@pytest.mark.parametrize("status", [401, 302])
def test_a_refusal_or_a_redirect_stops_without_showing_the_key(files, endpoint, capsys, status):
    endpoint.replies = [status]
    options = ["--judge", BABEL, "--judge-url", endpoint.url, "--judge-model", "m", "--judge-key", KEY]
    assert main(["metrics", *files, *options]) == 1
    message = capsys.readouterr().err
    assert f"status {status}" in message and KEY not in message and len(endpoint.asked) == 1


def test_the_smallest_model_is_not_made_a_judge_unasked(files, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("VMG_MODELS", str(tmp_path))
    assert main(["metrics", *files, "--judge", BABEL]) == 1
    assert "large enough to judge" in capsys.readouterr().err


def tables(outputs):
    return [table for output in outputs.values() for table in output.get("vmg_table", ())]


def test_the_template_answers_with_evidence(host, library):
    outputs = host.run(workflow("api/ask-about-motion"))
    (table,) = tables(outputs)
    assert table["rows"][0][1] == "The person raises both arms." and "frames" in table["rows"][0][2]
    assert {row[3] for row in table["rows"]} == {"measurements"}
    assert any(output.get("images") for output in outputs.values())


def test_a_second_question_on_the_node_analyses_nothing(host, library):
    def entries():
        return {file: file.stat().st_ino for file in (cache_folder() / "analyses").glob("*")}  # rewriting replaces one

    host.run(workflow("api/ask-about-motion", "2.question=Does she kick?"))
    before = entries()
    (table,) = tables(host.run(workflow("api/ask-about-motion", "2.question=Does she move at 44 s?")))
    assert table["rows"][0][1] == "No. The person keeps still."
    assert any("measured" in file.name for file in before) and entries() == before


def test_a_workflow_can_hold_neither_a_key_nor_an_address(host):
    nodes = {name: node["input_order"] for name, node in host.call("object_info").items() if name.startswith("VMG_")}
    names = [name for inputs in nodes.values() for group in inputs.values() for name in group]
    assert "judge_model" in names and not [name for name in names if re.search("url|endpoint|token|key$", name)]


def test_a_set_is_scored_headless_and_reads_only_the_input_folder(host):
    file = write_set(host.input / "asked")
    shutil.copy(file.with_name("squats.npy"), host.base / "outside.npy")
    with file.open("a") as lines:
        lines.write(json.dumps(ROWS[0] | {"clip": "../../outside.npy"}))
    outputs = host.run(workflow("evaluate/questions", "1.questions=asked/questions.jsonl"))
    scores = next(table for table in tables(outputs) if table["head"][0] == "type")
    assert scores["rows"][0] == ["all", "5", "2", "0.4"]
    saved = read_questions(max((host.base / "output").glob("answers_*.jsonl")))
    assert [question.prediction for question in saved] == ["3", "left hand", "0", "", ""]
