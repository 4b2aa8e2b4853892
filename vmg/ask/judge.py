"""A language model as the judge of answers, by BABEL-QA's or ActivityNet-QA's protocol."""

import http.client
import json
import os
import re
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..assets import models_folder
from ..errors import UserError
from ..parallel import patiently
from ..progress import Progress, silent
from .models import AUTO, RANKED, SMALLEST, installed
from .questions import Question

BABEL, ACTIVITYNET = PROTOCOLS = ("babel-qa", "activitynet-qa")
ENDPOINT = "endpoint"
_PROMPTS = {
    BABEL: (
        "You are marking answers to questions about how a person moves. Compare the given answer with the true one.\n"
        "Mark 1 if they mean the same, as with 'jump' and 'jumps up'.\n"
        "Mark 0.5 if it is partly right: it offers the true answer among others, as with 'kick or punch' for 'kick', "
        "or it names a neighbouring part on the correct side, as with 'left foot' for 'left leg'.\n"
        "Mark 0 for anything else, such as another action, another direction or the wrong side.\n\n"
        "{case}\n\nReply with the mark alone: 0, 0.5 or 1."
    ),
    ACTIVITYNET: (
        "You are marking an answer to a question about a video. Decide whether the given answer means the same as the "
        "true one. Other words for the same thing are right. Then rate how well they agree, from 0 for not at all to "
        "5 for fully.\n\n{case}\n\n"
        'Reply with JSON alone, in the form {{"pred": "yes" or "no", "score": a whole number from 0 to 5}}.'
    ),
}
_RETRIES = (1, 4, 15)  # seconds to wait after a busy server's refusals


@dataclass(frozen=True)
class Verdict:
    right: float  # 0, 0.5 or 1
    score: float | None = None  # ActivityNet-QA's, from 0 to 5


@dataclass(frozen=True)
class Judge:
    protocol: str
    name: str  # of the model
    reply: Callable[[str], str]

    def verdict(self, question: Question) -> Verdict | None:
        """None if the reply cannot be parsed. An empty prediction is wrong without asking."""
        if not question.prediction:
            return Verdict(0.0, 0.0 if self.protocol == ACTIVITYNET else None)
        fields = {"Question": question.question, "True answer": question.answer, "Given answer": question.prediction}
        case = "\n".join(f"{name}: {json.dumps(text, ensure_ascii=False)}" for name, text in fields.items())
        return parse_verdict(self.reply(_PROMPTS[self.protocol].format(case=case)), self.protocol)


def parse_verdict(reply: str, protocol: str) -> Verdict | None:
    """A reply that holds no verdict, several different ones, or a number off the scale gives None."""
    reply = re.sub(r"(?s)<think>.*?(</think>|$)", "", reply).lower()
    numbers = {float(n) for n in re.findall(r"(?<![\w.])-?\d*\.?\d+", re.sub(r"(?:/|out of) ?[15]\b", "", reply))}
    if protocol == BABEL:
        return Verdict(numbers.pop()) if len(numbers) == 1 and numbers <= {0, 0.5, 1} and "1/2" not in reply else None
    words = set(re.findall(r"pred\W+(yes|no)\b(?!\W+or\b)", reply) or re.findall(r"\b(?:yes|no)\b", reply))
    if len(words) == len(numbers) == 1 and 0 <= min(numbers) <= 5:
        return Verdict(float("yes" in words), numbers.pop())
    return None


def local_judge(protocol: str, model: str | Path, folders: Sequence[Path] = (), **placing: Any) -> Judge:
    """The smallest models cannot follow the protocols, so `auto` never judges with one."""
    from .language import LanguageModel

    capable = [name for name, wants in RANKED.items() if wants and name in installed(folders)]
    if model == AUTO and not capable:
        raise UserError(
            "No installed model is large enough to judge. Put one such as Qwen3-VL-4B-Instruct in "
            f"{next(iter(folders), models_folder())}, name a language model of your own, or choose {ENDPOINT}."
        )
    language = LanguageModel(model, folders, **placing, otherwise=capable[-1] if capable else SMALLEST)
    return Judge(protocol, language.name, lambda prompt: language.reply(prompt, most=24)[0])


def remote_judge(protocol: str, url: str = "", model: str = "", key: str = "", progress: Progress = silent) -> Judge:
    """What is not given comes from VMG_JUDGE_URL, VMG_JUDGE_MODEL and VMG_JUDGE_KEY."""
    given = {"URL": url, "MODEL": model, "KEY": key}
    url, model, key = ((value or os.environ.get(f"VMG_JUDGE_{name}", "")).strip() for name, value in given.items())
    if not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", url) or not model:
        raise UserError(
            "To judge on an endpoint, set VMG_JUDGE_URL to its address, such as http://127.0.0.1:11434/v1, and "
            "VMG_JUDGE_MODEL to the model's name, before starting. A key goes in VMG_JUDGE_KEY, not in the address."
        )
    if not re.fullmatch(r"[!-~]*", key):
        raise UserError("The judge's key has spaces or unusual characters in it. Copy it again.")
    address = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    return Judge(protocol, model, _Endpoint(address, model, key, progress).reply)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """The key goes to the configured address only."""

    def redirect_request(self, *arguments: Any) -> None:
        return None


@dataclass(frozen=True)
class _Endpoint:
    address: str = field(repr=False)
    model: str
    key: str = field(repr=False)
    progress: Progress

    def reply(self, prompt: str) -> str:
        return patiently(lambda: self._retried(prompt), lambda: self.progress("Waiting for the judge", 0, 1))

    def _retried(self, prompt: str) -> str:
        """Messages leave out what the server said, which may repeat the key."""
        pauses = iter(_RETRIES)
        while True:
            try:
                return self._posted(prompt)
            except urllib.error.HTTPError as error:
                error.close()
                if error.code not in (429, 500, 502, 503, 504) or (pause := next(pauses, None)) is None:
                    wrong = "key" if error.code in (401, 403) else "address and the model's name"
                    raise UserError(
                        f"The judge's endpoint answered with status {error.code}. Check the {wrong}."
                    ) from None
                time.sleep(pause)
            except (OSError, http.client.HTTPException):
                raise UserError(
                    "The judge's endpoint cannot be reached. Check its address, and that it runs."
                ) from None
            except (ValueError, LookupError, TypeError):
                raise UserError(
                    "The judge's endpoint is not OpenAI-compatible. Its address usually ends in /v1."
                ) from None

    def _posted(self, prompt: str) -> str:
        body = {"model": self.model, "messages": [{"role": "user", "content": prompt}], "temperature": 0}
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {self.key}"} if self.key else {})
        local = urlsplit(self.address).hostname in ("localhost", "127.0.0.1", "::1")
        opener = urllib.request.build_opener(_NoRedirects, urllib.request.ProxyHandler({} if local else None))
        with opener.open(
            urllib.request.Request(self.address, json.dumps(body).encode(), headers), timeout=300
        ) as reply:
            return str(json.load(reply)["choices"][0]["message"]["content"] or "")
