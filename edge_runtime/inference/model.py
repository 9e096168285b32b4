"""One TFLite model on the CPU."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge_runtime.arrays import Floats
from edge_runtime.errors import ModelError

try:
    from ai_edge_litert.interpreter import Interpreter
except ImportError:  # 32-bit Raspberry Pi OS has only LiteRT's predecessor
    from tflite_runtime.interpreter import Interpreter

MODELS = Path(__file__).parent.parent / "models"


class Model:
    """A model with one input. Not thread-safe: give each thread its own."""

    def __init__(self, path: Path, threads: int = 1, shape: tuple[int, int] | None = None) -> None:
        """`shape` is another height and width, for a model that is all convolutions."""
        try:
            self._interpreter = Interpreter(model_content=path.read_bytes(), num_threads=threads)
        except (OSError, ValueError) as error:
            raise ModelError(f"{path}: not a readable TFLite model") from error
        (self._input,) = self._interpreter.get_input_details()
        if shape:
            self._interpreter.resize_tensor_input(self._input["index"], (1, *shape, 3))
        self._interpreter.allocate_tensors()
        self._outputs = self._interpreter.get_output_details()
        self.input_size = int(self._input["shape"][1])
        self.input_type = self._input["dtype"]

    def __call__(self, image: NDArray[Any]) -> list[Floats]:
        """Run on one image of the model's own type. Return real-valued outputs, in the file's order."""
        self._interpreter.set_tensor(self._input["index"], image[None])
        self._interpreter.invoke()
        return [self._read(output) for output in self._outputs]

    def _read(self, output: dict[str, Any]) -> Floats:
        values: Floats = self._interpreter.get_tensor(output["index"])[0].astype(np.float32, copy=False)
        scale, zero_point = output["quantization"]
        return (values - zero_point) * scale if scale else values
