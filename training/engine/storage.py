"""Save arrays so that a run that is stopped at any moment leaves a whole file."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge_runtime.disk import replace_file


def save_arrays(path: Path, arrays: Iterable[NDArray[Any]], compress: bool = False) -> None:
    """Write the arrays, in order, as one `.npz` file. Its folder is made if it is missing."""
    content = io.BytesIO()
    save = np.savez_compressed if compress else np.savez
    save(content, *arrays)
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, content.getvalue())


def load_arrays(path: Path) -> list[NDArray[Any]]:
    """Return the arrays that `save_arrays` wrote, in their order."""
    with np.load(path) as saved:
        return list(saved.values())
