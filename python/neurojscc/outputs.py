# SPDX-License-Identifier: GPL-3.0-or-later
"""Writing files so that neither an input nor finished work is lost."""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from . import _native
from .model import FilePath

# The temporary folder, and then memory, since that folder is often on the disk that is full.
SPARE_PLACES = (None, "/dev/shm")


def _files_in(folder: Path) -> Iterator[Path]:
    seen = set()
    for place, folders, files in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(place)) in seen:
            folders.clear()
        else:
            seen.add(real)
            yield from (Path(place, name) for name in files)


def _is_read(output: Path, given: Path) -> bool:
    if not given.is_dir():
        return given.exists() and given.samefile(output)
    same = (file for file in _files_in(given) if file.exists() and file.samefile(output))
    return any(map(_native.is_recording_file, same))


def refuse_overwriting(output: FilePath, *inputs: FilePath) -> None:
    """Raise if the output is an input, or a recording in an input's folder, by any of its names."""
    # Resolved first, since writing also takes missing/../name for name.
    target = Path(output).resolve()
    if target.exists() and any(_is_read(target, Path(given)) for given in inputs):
        raise ValueError(f"{output} is also an input; choose another name for the output")


def check_output(output: FilePath, *inputs: FilePath) -> None:
    """Raise now, before the work, if its result could not or must not be written."""
    refuse_overwriting(output, *inputs)
    _native._check_writable(output)


def _save_elsewhere(save: Callable[[Path], object], name: str) -> Path | None:
    for place in SPARE_PLACES:
        with contextlib.suppress(OSError):
            spare = Path(tempfile.mkdtemp(prefix="neurojscc-", dir=place), name)
            with contextlib.suppress(ValueError):
                save(spare)
                return spare
            spare.parent.rmdir()
    return None


def save_finished(save: Callable[[Path], object], path: FilePath) -> None:
    """Call ``save(path)``. If that fails, save the work elsewhere, and raise to say where."""
    try:
        save(Path(path))
    except ValueError as error:
        if spare := _save_elsewhere(save, Path(path).name):
            raise ValueError(f"{error}; it is in {spare} instead") from None
        raise


def write_finished(path: FilePath, content: bytes) -> None:
    """As ``save_finished``, for a file's content."""
    save_finished(lambda target: _native.write_whole_file(target, content), path)
