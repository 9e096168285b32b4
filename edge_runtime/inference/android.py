"""Run a model on Android's TFLite interpreter, through Chaquopy: on the CPU, or on NNAPI."""

from pathlib import Path
from typing import Any, NamedTuple
from weakref import finalize

import numpy as np
from java import jarray, jbyte, jclass, jint
from numpy.typing import NDArray

from edge_runtime.errors import ModelError, one_line

Interpreter = jclass("org.tensorflow.lite.Interpreter")
NnApiDelegate = jclass("org.tensorflow.lite.nnapi.NnApiDelegate")
ByteBuffer = jclass("java.nio.ByteBuffer")
ByteOrder = jclass("java.nio.ByteOrder")
File = jclass("java.io.File")
HashMap = jclass("java.util.HashMap")
JavaObject = jclass("java.lang.Object")
JavaError = jclass("java.lang.RuntimeException")


class Output(NamedTuple):
    """Holds the Java buffer that one output is written to, and what is needed to read it."""

    buffer: Any
    dtype: Any
    shape: tuple[int, ...]


class Backend:
    """Holds one interpreter. `quantization` has the scale and the zero point of each output."""

    def __init__(self, path: Path, threads: int, shape: tuple[int, int] | None, delegate: str | None) -> None:
        owned: list[Any] = []
        finalize(self, _close, owned)
        options = Interpreter.Options()
        options.setNumThreads(threads)
        try:
            if delegate is not None:
                owned.append(_nnapi(delegate))
                options.addDelegate(owned[0])
                options.setUseXNNPACK(False)  # Otherwise it would quietly take what NNAPI refuses.
            interpreter = Interpreter(File(str(path)), options)
            owned.append(interpreter)
            if shape:
                interpreter.resizeInput(0, jarray(jint)([1, *shape, 3]))
            interpreter.allocateTensors()
        except JavaError as error:
            raise ModelError(f"{path}: Android's interpreter cannot run it ({one_line(error)})") from error
        if delegate is not None and _steps(interpreter) > 1:
            raise ModelError(f"{path}: no NNAPI accelerator of this device takes the whole model")

        image = interpreter.getInputTensor(0)
        tensors = [interpreter.getOutputTensor(index) for index in range(interpreter.getOutputTensorCount())]
        self.input_size = int(image.shape()[1])
        self.input_type = _type(image)
        parameters = [tensor.quantizationParams() for tensor in tensors]
        self.quantization: list[tuple[float, int]] = [(each.getScale(), each.getZeroPoint()) for each in parameters]
        self._interpreter = interpreter
        self._input = _buffer(image)
        self._outputs = [Output(_buffer(tensor), _type(tensor), tuple(tensor.shape())) for tensor in tensors]
        self._buffers_by_index = HashMap()
        for index, output in enumerate(self._outputs):
            self._buffers_by_index.put(jint(index), output.buffer)

    def run(self, batch: NDArray[Any]) -> list[NDArray[Any]]:
        """Run on a batch of shape (1, height, width, 3), and return the raw outputs."""
        self._input.put(jarray(jbyte)(batch.tobytes()))
        self._input.rewind()
        for output in self._outputs:
            output.buffer.rewind()
        self._interpreter.runForMultipleInputsOutputs(jarray(JavaObject)([self._input]), self._buffers_by_index)
        self._input.rewind()
        return [np.frombuffer(bytes(each.buffer.array()), each.dtype).reshape(each.shape) for each in self._outputs]


def _nnapi(delegate: str) -> Any:
    """Make the delegate that is given as `nnapi`, or as `nnapi;ACCELERATOR`."""
    name, _, accelerator = delegate.partition(";")
    if name != "nnapi":
        raise ModelError(f"no delegate {delegate}: Android has only nnapi")
    options = NnApiDelegate.Options()
    options.setExecutionPreference(NnApiDelegate.Options.EXECUTION_PREFERENCE_SUSTAINED_SPEED)
    options.setUseNnapiCpu(False)
    if accelerator:
        options.setAcceleratorName(accelerator)
    return NnApiDelegate(options)


def _steps(interpreter: Any) -> int:
    """Count the steps of the execution plan: one, if a delegate runs the whole model. No public method tells this."""
    count = interpreter.getClass().getSuperclass().getDeclaredMethod("getExecutionPlanLength")
    count.setAccessible(True)
    return int(count.invoke(interpreter))


def _buffer(tensor: Any) -> Any:
    return ByteBuffer.allocate(tensor.numBytes()).order(ByteOrder.nativeOrder())


def _type(tensor: Any) -> Any:
    return np.dtype(tensor.dataType().name().lower()).type


def _close(owned: list[Any]) -> None:
    """Free the native memory, which Java does not do by itself. An interpreter goes before its delegate."""
    for each in reversed(owned):
        each.close()
