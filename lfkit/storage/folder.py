"""A model's folder: a manifest, and the file of arrays that it names."""

import json
import os
import shutil
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from lfkit.errors import InputError
from lfkit.tables.writing import check_outputs, replacing

FORMAT, MANIFEST = 1, "model.json"
_MARK = "lfkit_model_format"
_ARRAYS = "arrays-" + "[0-9a-f]" * 8 + ".npz"

Folder = str | os.PathLike[str]


def check_folder(folder: Folder) -> None:
    """Refuse to save anywhere but in a new folder, an empty one, or that of an earlier model."""
    path = Path(folder).expanduser()
    if path.exists() and not (path.is_dir() and (_is_model(path) or not any(path.iterdir()))):
        raise InputError(f"{os.fspath(folder)!r} exists and is not a saved model; name a new or empty folder")
    nearest = next(one for one in (path, *path.parents) if one.exists())
    check_outputs([nearest / (MANIFEST if nearest == path else path.relative_to(nearest).parts[0])], [])


def files_of(folder: Folder) -> list[Path]:
    """Return the paths that belong to a model in this folder."""
    path = Path(folder).expanduser()
    return [path / MANIFEST, *path.glob(_ARRAYS)]


def write(folder: Folder, nodes: list[Any], arrays: Mapping[str, Any]) -> None:
    """Write the model whole or not at all, and leave any other files in the folder alone.

    The arrays get a name from their content, so an earlier model stands until its manifest is replaced.
    """
    path = Path(folder).expanduser()
    with ExitStack() as undo:
        if not path.exists():
            path.mkdir(parents=True)
            undo.callback(shutil.rmtree, path)
        with replacing(path / MANIFEST) as draft:
            with (packed := draft.with_suffix(".npz")).open("wb") as file:
                np.savez(file, **arrays)
                file.flush()
                os.fsync(file.fileno())
            name = _name_of(packed)
            draft.write_text(json.dumps({_MARK: FORMAT, "arrays": name, "nodes": nodes}, separators=(",", ":")))
            packed.replace(path / name)
        undo.pop_all()
    for earlier in {*path.glob(_ARRAYS)} - {path / name}:
        earlier.unlink()


def read(folder: Folder) -> tuple[list[Any], Path]:
    """Return the nodes, and the path of the arrays."""
    path = Path(folder).expanduser()
    if not _is_model(path):
        raise InputError(f"there is no saved model in {os.fspath(folder)!r}; give a folder that save or --save wrote")
    manifest = json.loads((path / MANIFEST).read_bytes())
    if manifest[_MARK] > FORMAT:
        raise InputError(
            f"the model in {os.fspath(folder)!r} has format {manifest[_MARK]}, and this lfkit reads up to {FORMAT}; "
            "upgrade lfkit"
        )
    return manifest["nodes"], path / Path(manifest["arrays"]).name


def _is_model(path: Path) -> bool:
    """Read only the start, so that a damaged model is still known for one."""
    with suppress(OSError), (path / MANIFEST).open("rb") as file:
        return _MARK.encode() in file.read(100)
    return False


def _name_of(arrays: Path) -> str:
    with zipfile.ZipFile(arrays) as archive:
        checksums = repr([(member.filename, member.CRC) for member in archive.infolist()])
    return f"arrays-{zlib.crc32(checksums.encode()):08x}.npz"
