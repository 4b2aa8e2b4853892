"""The ComfyUI entry point."""

from typing import Any

WEB_DIRECTORY = "js"


async def comfy_entrypoint() -> Any:
    from .nodes.extension import Pack

    return Pack()
