"""A model's folder: a manifest, and the archives that it names."""

import hashlib
import json
import os
import shutil
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from lfkit.errors import InputError
from lfkit.tables.writing import check_outputs, replacing

FORMAT, MANIFEST, MARK = 2, "model.json", "lfkit_model_format"
DATA, FITTED = "data", "fitted"
_HEX, _DIGITS = "[0-9a-f]", 16
_ARCHIVES = [f"arrays-{_HEX * 8}.npz", *(f"{role}-{_HEX * _DIGITS}.zip" for role in (DATA, FITTED))]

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
    return [path / MANIFEST, *(file for pattern in _ARCHIVES for file in path.glob(pattern))]


def write(folder: Folder, manifest: Mapping[str, Any], archives: Mapping[str, Mapping[str, Any]]) -> None:
    """Write the model whole or not at all, and leave any other files in the folder alone.

    Each archive is named after its checksum, so an earlier model stands until its manifest is replaced.
    """
    path = Path(folder).expanduser()
    with ExitStack() as undo:
        if not path.exists():
            path.mkdir(parents=True)
            undo.callback(shutil.rmtree, path)
        with replacing(path / MANIFEST) as draft:
            names = {role: _pack(draft.with_name(role), files) for role, files in archives.items()}
            whole = {MARK: FORMAT, "files": names, **manifest}
            draft.write_text(json.dumps(whole | {"checksum": _checksum(whole)}, indent=1))
            for role, name in names.items():
                draft.with_name(role).replace(path / name)
        undo.pop_all()
    for earlier in {*files_of(path)} - {path / name for name in (MANIFEST, *names.values())}:
        earlier.unlink()


def read(folder: Folder) -> dict[str, Any]:
    """Return the manifest, unless it is damaged."""
    path = Path(folder).expanduser()
    if not _is_model(path):
        raise InputError(f"there is no saved model in {os.fspath(folder)!r}; give a folder that save or --save wrote")
    manifest: dict[str, Any] = json.loads((path / MANIFEST).read_bytes())
    if manifest[MARK] > FORMAT:
        raise InputError(
            f"the model in {os.fspath(folder)!r} has format {manifest[MARK]}, and this lfkit reads up to {FORMAT}; "
            "upgrade lfkit"
        )
    if manifest[MARK] != 1 and manifest.pop("checksum") != _checksum(manifest):
        raise ValueError(f"{MANIFEST} has changed")
    return manifest


@contextmanager
def opened(folder: Folder, name: str) -> Iterator[Mapping[str, Any]]:
    """Yield an archive's arrays, and its other files as bytes. Format 1 has only the checksums that ZIP keeps."""
    path = Path(folder).expanduser() / Path(name).name
    with path.open("rb") as file:
        if path.suffix == ".zip" and path.name != _name_of(file, path.name.partition("-")[0]):
            raise ValueError(f"{path.name} has changed")
        file.seek(0)
        with np.load(file, allow_pickle=False) as files:
            yield files


def _is_model(path: Path) -> bool:
    """Read only the start, so that a damaged model is still known for one."""
    with suppress(OSError), (path / MANIFEST).open("rb") as file:
        return MARK.encode() in file.read(100)
    return False


def _pack(path: Path, files: Mapping[str, Any]) -> str:
    """Write an archive of bytes and arrays, and return the name that it is to have."""
    with path.open("wb+") as file:
        with zipfile.ZipFile(file, "w") as archive:
            for name, data in files.items():
                with archive.open(name, "w", force_zip64=True) as member:
                    member.write(data) if type(data) is bytes else np.save(member, data, allow_pickle=False)
        file.flush()
        os.fsync(file.fileno())
        file.seek(0)
        return _name_of(file, path.name)


def _name_of(file: Any, role: str) -> str:
    return f"{role}-{hashlib.file_digest(file, 'sha256').hexdigest()[:_DIGITS]}.zip"


def _checksum(manifest: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest, separators=(",", ":")).encode()).hexdigest()
