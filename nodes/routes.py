"""What the editor's scripts ask the host for. The work is done on threads, so that the server goes on answering."""

import asyncio
import io
import math
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl

import folder_paths
from aiohttp import web

from ..vmg.errors import UserError
from ..vmg.views.shelf import find

if TYPE_CHECKING:
    from ..vmg.library.clip import Clip
    from ..vmg.views.uploads import Uploads

_LARGEST_BODY = 16 << 20  # bytes
_KEPT = {"Cache-Control": "private, max-age=3600"}  # a ticket's view never changes
_one_at_a_time = ThreadPoolExecutor(1)

Answer = Callable[[web.Request, bytes], web.Response]


def add_routes(routes: web.RouteTableDef) -> None:
    routes.get("/vmg/views/{ticket}")(_handler(_view))
    routes.get("/vmg/views/{ticket}/picture")(_handler(_picture))
    routes.get("/vmg/views/{ticket}/sound")(_handler(_sound))
    routes.get("/vmg/views/{ticket}/people")(_handler(_people, _one_at_a_time))
    routes.get("/vmg/views/{ticket}/graphml")(_handler(_graphml, _one_at_a_time))
    routes.post("/vmg/uploads")(_handler(_begin))
    routes.post("/vmg/uploads/finish")(_handler(_finish))
    routes.put("/vmg/uploads/{ticket}")(_handler(_write))
    routes.delete("/vmg/uploads/{ticket}")(_handler(_cancel))


def up_to(nodes: Sequence[Any], job: dict[str, Any]) -> dict[str, Any]:
    """Let a job's `partial_execution_targets` name these nodes. The host runs only what an output node needs."""
    summaries = {f"VMG_{node.__name__}": node.RETURN_NAMES.index("summary") for node in nodes}
    targets = job.get("partial_execution_targets") or []
    for target in list(targets):
        if (kind := job["prompt"].get(target, {}).get("class_type")) in summaries:
            targets.append(end := f"vmg-end-{len(targets)}")
            job["prompt"][end] = {"class_type": "PreviewAny", "inputs": {"source": [target, summaries[kind]]}}
    return job


def _handler(answer: Answer, pool: ThreadPoolExecutor | None = None) -> Callable[..., Awaitable[web.Response]]:
    async def handle(request: web.Request) -> web.Response:
        body = await request.clone(client_max_size=_LARGEST_BODY).read()
        try:
            return await asyncio.get_running_loop().run_in_executor(pool, partial(answer, request, body))
        except UserError as error:
            raise web.HTTPBadRequest(text=str(error)) from error
        except OSError as error:
            raise web.HTTPInternalServerError(text=f"ComfyUI could not use its disk: {error.strerror}.") from error

    return handle


def _view(request: web.Request, body: bytes) -> web.Response:
    return web.Response(body=_shown(request)[1], content_type="application/json")


def _picture(request: web.Request, body: bytes) -> web.Response:
    from ..vmg.views.pictures import picture

    box = [_number(request, side, whole) for side, whole in (("left", 0), ("top", 0), ("right", 1), ("bottom", 1))]
    jpeg = picture(_clip(request), _number(request, "time"), "skeleton" in request.query, box)
    return web.Response(body=jpeg, content_type="image/jpeg", headers=_KEPT)


def _sound(request: web.Request, body: bytes) -> web.Response:
    from ..vmg.views.timeline import excerpt

    if (sound := getattr(_shown(request)[0], "sound", None)) is None:
        raise UserError("This view has no sound.")
    return web.Response(body=excerpt(sound, _number(request, "time")), content_type="audio/wav")


def _people(request: web.Request, body: bytes) -> web.Response:
    from ..vmg.views.people import people_view

    return web.json_response(people_view(_clip(request)), headers=_KEPT)


def _graphml(request: web.Request, body: bytes) -> web.Response:
    from ..vmg.graph.export import write_graphml
    from ..vmg.graph.graph import MotionGraph

    if not isinstance(graph := _shown(request)[0], MotionGraph):
        raise UserError("This view is not of a graph.")
    write_graphml(graph, file := io.BytesIO())
    saved = {"Content-Disposition": 'attachment; filename="motion-graph.graphml"'}
    return web.Response(body=file.getvalue(), content_type="application/graphml+xml", headers=saved)


def _begin(request: web.Request, body: bytes) -> web.Response:
    return web.json_response(_uploads().begin(request.query.get("name", ""), int(_number(request, "size"))))


def _write(request: web.Request, body: bytes) -> web.Response:
    _uploads().write(request.match_info["ticket"], int(_number(request, "offset")), body)
    return web.json_response(None)


def _cancel(request: web.Request, body: bytes) -> web.Response:
    _uploads().cancel(request.match_info["ticket"])
    return web.json_response(None)


def _finish(request: web.Request, body: bytes) -> web.Response:
    """The body is a form, of each ticket and its file's name."""
    return web.json_response(_uploads().finish(parse_qsl(body.decode(errors="replace"))))


def _uploads() -> "Uploads":
    from ..vmg.views.uploads import Uploads

    return Uploads(Path(folder_paths.get_input_directory()))


def _shown(request: web.Request) -> tuple[Any, bytes]:
    if not (found := find(request.match_info["ticket"])):
        raise web.HTTPNotFound(text="ComfyUI no longer has this result. Run the node again.")
    return found


def _clip(request: web.Request) -> "Clip":
    value, index = _shown(request)[0], int(_number(request, "clip"))
    clips = getattr(value, "library", value).clips
    if not 0 <= index < len(clips):
        raise UserError(f"There is no clip {index}. They count from 0 to {len(clips) - 1}.")
    return clips[index]


def _number(request: web.Request, name: str, default: float = 0) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(request.query.get(name, default))):
            return number
    raise UserError(f"{name} must be a number.")
