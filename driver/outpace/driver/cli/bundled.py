"""The examples that come with the package."""

import json
from pathlib import Path

from outpace.driver.errors import InputError, suggestion, writing

_INSTALLED = Path(__file__).parents[1] / "examples"

#: In a wheel they lie in the package, and in a checkout at its root.
FOLDER = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[4] / "examples"


def _examples() -> dict[str, Path]:
    paths = sorted(FOLDER.iterdir(), key=lambda path: (path.suffix != ".yaml", path.name))
    return {path.stem: path for path in paths if path.suffix in (".yaml", ".py", ".ipynb")}


def listing() -> str:
    """Each example's file name and first line."""
    lines = []
    for path in _examples().values():
        text = path.read_text(encoding="utf-8")
        if path.suffix == ".ipynb":
            text = json.loads(text)["cells"][0]["source"][0]
        title = text.splitlines()[0].strip('#" ')
        lines.append(f"{path.name:22}{title}\n")
    return "".join(lines) + "\nCopy one into this folder with: outpace examples NAME\n"


def copy(name: str, folder: Path) -> list[Path]:
    """Copy one example, or `all`, unless that would replace a file with other contents."""
    known, stem = _examples(), Path(name).stem
    if stem != "all" and stem not in known:
        hint = suggestion(stem, known) or "; `outpace examples` lists them"
        raise InputError(f"there is no example {name}{hint}")
    chosen = known.values() if stem == "all" else [known[stem]]
    files = {folder / path.name: path.read_bytes() for path in chosen}
    with writing(folder):
        if edited := [path for path in files if path.exists() and path.read_bytes() != files[path]]:
            raise InputError(*(f"{path}: exists already; move it, or use --to" for path in edited))
        folder.mkdir(parents=True, exist_ok=True)
        for path, contents in files.items():
            path.write_bytes(contents)
    return list(files)
