"""Android's TFLite interpreter, through Chaquopy: on the CPU, or on NNAPI."""

from pathlib import Path
from typing import Any
from weakref import finalize

import numpy as np
from java import jarray, jbyte, jclass, jint
from numpy.typing import NDArray

from edge_runtime.errors import ModelError

Interpreter = jclass("org.tensorflow.lite.Interpreter")
NnApiDelegate = jclass("org.tensorflow.lite.nnapi.NnApiDelegate")
ByteBuffer, ByteOrder = jclass("java.nio.ByteBuffer"), jclass("java.nio.ByteOrder")
File, HashMap = jclass("java.io.File"), jclass("java.util.HashMap")
JavaObject, JavaError = jclass("java.lang.Object"), jclass("java.lang.RuntimeException")


class Backend:
    def __init__(self, path: Path, threads: int, shape: tuple[int, int] | None, delegate: str | None) -> None:
        options, owned = Interpreter.Options(), list[Any]()
        finalize(self, _close, owned)
        options.setNumThreads(threads)
        try:
            if delegate is not None:
                owned.append(_nnapi(delegate))
                options.addDelegate(owned[0])
                options.setUseXNNPACK(False)  # or it would quietly take what NNAPI refuses
            owned.append(interpreter := Interpreter(File(str(path)), options))
            if shape:
                interpreter.resizeInput(0, jarray(jint)([1, *shape, 3]))
            interpreter.allocateTensors()
        except JavaError as error:
            raise ModelError(f"{path}: Android's interpreter cannot run it ({' '.join(str(error).split())})") from error
        if delegate is not None and _steps(interpreter) > 1:
            raise ModelError(f"{path}: no NNAPI accelerator of this device takes the whole model")

        image = interpreter.getInputTensor(0)
        tensors = [interpreter.getOutputTensor(place) for place in range(interpreter.getOutputTensorCount())]
        self.input_size, self.input_type = int(image.shape()[1]), _type(image)
        self.quantization: list[tuple[float, int]] = [
            (each.getScale(), each.getZeroPoint()) for each in (tensor.quantizationParams() for tensor in tensors)
        ]
        self._interpreter, self._input, self._by_place = interpreter, _buffer(image), HashMap()
        self._outputs = [(_buffer(tensor), _type(tensor), tuple(tensor.shape())) for tensor in tensors]
        for place, (buffer, *_) in enumerate(self._outputs):
            self._by_place.put(jint(place), buffer)

    def run(self, batch: NDArray[Any]) -> list[NDArray[Any]]:
        self._input.put(jarray(jbyte)(batch.tobytes()))
        self._input.rewind()
        for buffer, *_ in self._outputs:
            buffer.rewind()
        self._interpreter.runForMultipleInputsOutputs(jarray(JavaObject)([self._input]), self._by_place)
        self._input.rewind()
        return [np.frombuffer(bytes(buffer.array()), kind).reshape(shape) for buffer, kind, shape in self._outputs]


def _nnapi(delegate: str) -> Any:
    """From `nnapi`, or `nnapi;ACCELERATOR`."""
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
    """One, if a delegate runs the whole model. The public interface has no way to tell."""
    count = interpreter.getClass().getSuperclass().getDeclaredMethod("getExecutionPlanLength")
    count.setAccessible(True)
    return int(count.invoke(interpreter))


def _buffer(tensor: Any) -> Any:
    return ByteBuffer.allocate(tensor.numBytes()).order(ByteOrder.nativeOrder())


def _type(tensor: Any) -> Any:
    return np.dtype(tensor.dataType().name().lower()).type


def _close(owned: list[Any]) -> None:
    """Java does not free their native memory by itself. An interpreter goes before its delegate."""
    for each in reversed(owned):
        each.close()
