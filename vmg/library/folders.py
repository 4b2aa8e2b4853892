"""Which files of a folder are footage."""

from pathlib import Path

from ..errors import UserError

SUFFIXES = {
    *(".3gp", ".avi", ".dv", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov"),
    *(".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv"),
}


def is_video(path: Path) -> bool:
    """By name. Hidden files, such as the `._clip.mp4` that macOS leaves on drives, are not."""
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and path.is_file()


def video_files(path: Path) -> list[Path]:
    """A file itself, or the videos directly inside a folder, by name."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise UserError(f"There is no file or folder {path}. Check its name.")
    files = sorted(filter(is_video, path.iterdir()), key=lambda file: file.name.casefold())
    if not files:
        raise UserError(f"The folder {path} has no videos directly inside it. Choose the folder that holds the clips.")
    return files
