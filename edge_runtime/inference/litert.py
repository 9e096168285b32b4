"""Run a model on LiteRT's Python interpreter: on the CPU through XNNPACK, or on an external delegate."""

import ctypes
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from edge_runtime.errors import ModelError, one_line

try:
    from ai_edge_litert.interpreter import Interpreter, load_delegate
except ImportError:  # 32-bit Raspberry Pi OS has only LiteRT's predecessor.
    from tflite_runtime.interpreter import Interpreter, load_delegate


class Backend:
    """Holds one interpreter. `quantization` has the scale and the zero point of each output."""

    def __init__(self, path: Path, threads: int, shape: tuple[int, int] | None, delegate: str | None) -> None:
        delegates = [] if delegate is None else [_load(delegate)]
        try:
            self._interpreter = Interpreter(
                model_content=path.read_bytes(), experimental_delegates=delegates, num_threads=threads
            )
            # XNNPACK comes in only as tensors are allocated, so any delegate seen now is the one that was asked for.
            if delegates and all(each["op_name"] != "DELEGATE" for each in self._interpreter._get_ops_details()):
                raise RuntimeError("it takes none of the operators")
            (self._input,) = self._interpreter.get_input_details()
            if shape:
                self._interpreter.resize_tensor_input(self._input["index"], (1, *shape, 3))
            self._interpreter.allocate_tensors()
        except (OSError, ValueError, RuntimeError) as error:
            fault = f"the delegate {delegate} cannot run it" if delegates else "not a readable TFLite model"
            raise ModelError(f"{path}: {fault} ({one_line(error)})") from error
        self._outputs = self._interpreter.get_output_details()
        self.input_size = int(self._input["shape"][1])
        self.input_type = self._input["dtype"]
        self.quantization: list[tuple[float, int]] = [output["quantization"] for output in self._outputs]

    def run(self, batch: NDArray[Any]) -> list[NDArray[Any]]:
        """Run on a batch of shape (1, height, width, 3), and return the raw outputs."""
        self._interpreter.set_tensor(self._input["index"], batch)
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(output["index"]) for output in self._outputs]


def _load(delegate: str) -> object:
    """Load an external delegate that is given as `LIBRARY;KEY=VALUE;...`."""
    library, *options = delegate.split(";")
    if library == "nnapi":
        raise ModelError("the delegate nnapi exists only on Android")
    if Path(library).is_file():  # The system's loader does not look in the working directory.
        library = str(Path(library).absolute())
    try:
        # The library is checked here, because a failure in `load_delegate` prints a second error as it is collected.
        plugin = ctypes.CDLL(library)
        _ = plugin.tflite_plugin_create_delegate, plugin.tflite_plugin_destroy_delegate
        return load_delegate(library, {key: value for key, _, value in (each.partition("=") for each in options)})
    except (OSError, ValueError, AttributeError) as error:
        raise ModelError(f"the delegate {library} does not load ({one_line(error)})") from error
