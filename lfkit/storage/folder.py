"""A model's folder: a manifest, and the archives that it names."""

import hashlib
import json
import os
import shutil
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from lfkit.errors import InputError
from lfkit.storage.locking import locked
from lfkit.tables.addresses import is_address, shown
from lfkit.tables.writing import check_outputs, failing_clearly

FORMAT, MANIFEST, MARK = 2, "model.json", "lfkit_model_format"
DATA, FITTED = "data", "fitted"
_HEX, _DIGITS, _DRAFTS = "[0-9a-f]", 16, ".lfkit-"
_ARCHIVES = [f"arrays-{_HEX * 8}.npz", *(f"{role}-{_HEX * _DIGITS}.zip" for role in (DATA, FITTED))]

Folder = str | os.PathLike[str]


def check_folder(folder: Folder) -> None:
    """Refuse to save anywhere but in a new folder, an empty one, or that of an earlier model."""
    if is_address(folder):
        raise InputError(f"a model is saved in a folder, and {shown(folder)!r} is a database; name a folder")
    path = Path(folder).expanduser()
    if path.exists() and not (path.is_dir() and (_is_model(path) or _is_unused(path))):
        raise InputError(f"{os.fspath(folder)!r} exists and is not a saved model; name a new or empty folder")
    nearest = next(one for one in (path, *path.parents) if one.exists())
    check_outputs([nearest / (MANIFEST if nearest == path else path.relative_to(nearest).parts[0])], [])


def files_of(folder: Folder) -> list[Path]:
    """Return the paths that belong to a model in this folder."""
    path = Path(folder).expanduser()
    return [path / MANIFEST, *(file for pattern in _ARCHIVES for file in path.glob(pattern))]


def write(
    folder: Folder, manifest: Mapping[str, Any], archives: Mapping[str, Mapping[str, Any]], loaded: str | None
) -> str | None:
    """Write the model whole or not at all, leave any other files in the folder alone, and return its `edition`.

    Each archive is named after its checksum, so an earlier model stands until its manifest is replaced.
    If the model was ``loaded`` from this folder, that edition must still be there.
    """
    path = Path(folder).expanduser()
    with failing_clearly(path), ExitStack() as undo:
        with suppress(FileExistsError):
            path.mkdir(parents=True)
            undo.callback(_remove_if_empty, path)
        with locked(path), _draft_in(path) as draft:
            if loaded is not None and edition(path) not in (loaded, None):
                raise InputError(
                    f"the model in {os.fspath(folder)!r} was changed after this one was loaded from it; "
                    "load it again and repeat the update, or save to another folder"
                )
            names = {role: _pack(draft, role, files) for role, files in archives.items()}
            whole = {MARK: FORMAT, "files": names, **manifest}
            with _durable(draft / MANIFEST) as file:
                file.write(json.dumps(whole | {"checksum": _checksum(whole)}, indent=1).encode())
            for name in (kept := [*names.values(), MANIFEST]):
                if (path / MANIFEST).exists():
                    shutil.copymode(path / MANIFEST, draft / name)
                (draft / name).replace(path / name)
            for earlier in {*files_of(path)} - {path / name for name in kept}:
                earlier.unlink()
            return edition(path)


def edition(folder: Folder) -> str | None:
    """Return what tells the model in a folder from any other, if there is one."""
    path = Path(folder).expanduser()
    return hashlib.sha256((path / MANIFEST).read_bytes()).hexdigest() if _is_model(path) else None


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
    if path.suffix == ".zip" and path.name != _name_of(path, path.name.partition("-")[0]):
        raise ValueError(f"{path.name} has changed")
    with path.open("rb") as file, np.load(file, allow_pickle=False) as files:
        yield files


def _is_model(path: Path) -> bool:
    """Read only the start, so that a damaged model is still known for one."""
    with suppress(OSError), (path / MANIFEST).open("rb") as file:
        return MARK.encode() in file.read(100)
    return False


def _is_unused(path: Path) -> bool:
    """Say whether a folder holds nothing but what a killed save may leave."""
    return all(file.name.startswith(_DRAFTS) for file in {*path.iterdir()} - {*files_of(path)[1:]})


@contextmanager
def _draft_in(path: Path) -> Iterator[Path]:
    """Yield an empty folder. It always has one name, so that a save clears away after one that was killed."""
    shutil.rmtree(draft := path / f"{_DRAFTS}model", ignore_errors=True)
    draft.mkdir()
    try:
        yield draft
    finally:
        shutil.rmtree(draft)


def _remove_if_empty(path: Path) -> None:
    with suppress(OSError):
        path.rmdir()


def _pack(draft: Path, role: str, files: Mapping[str, Any]) -> str:
    """Write an archive of bytes and arrays, and return its name."""
    with _durable(draft / role) as file, zipfile.ZipFile(file, "w") as archive:
        for name, data in files.items():
            with archive.open(name, "w", force_zip64=True) as member:
                if type(data) is bytes:
                    member.write(data)
                else:
                    np.save(member, data, allow_pickle=False)
    return (draft / role).rename(draft / _name_of(draft / role, role)).name


@contextmanager
def _durable(path: Path) -> Iterator[BinaryIO]:
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _name_of(archive: Path, role: str) -> str:
    with archive.open("rb") as file:
        return f"{role}-{hashlib.file_digest(file, 'sha256').hexdigest()[:_DIGITS]}.zip"


def _checksum(manifest: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest, separators=(",", ":")).encode()).hexdigest()
