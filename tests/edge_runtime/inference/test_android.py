"""The Android back end, on a stand-in for Chaquopy and TFLite's Java classes that keeps to their documented rules."""

import importlib
import sys
from types import SimpleNamespace
from typing import ClassVar

import numpy as np
import pytest

from edge_runtime import FaceAnalyzer, ModelError
from edge_runtime.inference import litert, manifest, model
from tests.helpers import ALBUM


class JavaError(Exception): ...


class Buffer:
    def __init__(self, size):
        self.content, self.position = bytearray(size), 0

    def order(self, order):
        return self

    def put(self, values):
        if self.position + len(values) > len(self.content):
            raise JavaError("BufferOverflowException")
        self.content[self.position : self.position + len(values)] = values
        self.position += len(values)

    def take(self):
        rest, self.position = self.content[self.position :], len(self.content)
        return rest

    def rewind(self):
        self.position = 0

    def array(self):
        return self.content


class Options(dict):
    EXECUTION_PREFERENCE_SUSTAINED_SPEED = 2
    SETTERS = "setNumThreads addDelegate setUseXNNPACK setExecutionPreference setUseNnapiCpu setAcceleratorName"

    def __getattr__(self, name):
        assert name in self.SETTERS.split()
        return lambda value: self.update({name: value})


class Closed:
    Options = Options
    log: ClassVar = []

    def close(self):
        self.log.append(type(self).__name__)


class NnApiDelegate(Closed):
    def __init__(self, options):
        self.options = options


class Interpreter(Closed):
    def __init__(self, file, options):
        self.real, self.steps = litert.Interpreter(file), 80
        if "addDelegate" in options:
            accelerator = options["addDelegate"].options.get("setAcceleratorName")
            if accelerator == "absent":
                raise JavaError("Failed to apply delegate")
            self.steps = 80 if accelerator == "weak" and not options.get("setUseXNNPACK", True) else 1
        self.allocateTensors()

    def allocateTensors(self):
        self.real.allocate_tensors()

    def resizeInput(self, place, shape):
        self.real.resize_tensor_input(self.real.get_input_details()[place]["index"], shape)

    def getInputTensor(self, place):
        return tensor(self.real.get_input_details()[place])

    def getOutputTensor(self, place):
        return tensor(self.real.get_output_details()[place])

    def getOutputTensorCount(self):
        return len(self.real.get_output_details())

    def runForMultipleInputsOutputs(self, inputs, outputs):
        (image,) = self.real.get_input_details()
        self.real.set_tensor(image["index"], np.frombuffer(inputs[0].take(), image["dtype"]).reshape(image["shape"]))
        self.real.invoke()
        for place, output in enumerate(self.real.get_output_details()):
            outputs[place].put(self.real.get_tensor(output["index"]).tobytes())

    def getClass(self):
        method = SimpleNamespace(setAccessible=bool, invoke=lambda interpreter: interpreter.steps)
        return returning(getSuperclass=SimpleNamespace(getDeclaredMethod={"getExecutionPlanLength": method}.get))


class HashMap(dict):
    put = dict.__setitem__


def returning(**values):
    return SimpleNamespace(**{name: (lambda value=value: value) for name, value in values.items()})


def tensor(details):
    kind, (scale, zero_point) = np.dtype(details["dtype"]), details["quantization"]
    return returning(
        shape=details["shape"],
        numBytes=int(details["shape"].prod()) * kind.itemsize,
        dataType=returning(name=kind.name.upper()),
        quantizationParams=returning(getScale=scale, getZeroPoint=zero_point),
    )


@pytest.fixture
def closed(monkeypatch):
    """Run as on Android. The list names what has been closed."""
    classes = {
        "org.tensorflow.lite.Interpreter": Interpreter,
        "org.tensorflow.lite.nnapi.NnApiDelegate": NnApiDelegate,
        "java.nio.ByteBuffer": SimpleNamespace(allocate=Buffer),
        "java.nio.ByteOrder": returning(nativeOrder="little"),
        "java.io.File": str,
        "java.util.HashMap": HashMap,
        "java.lang.Object": object,
        "java.lang.RuntimeException": JavaError,
    }
    java = SimpleNamespace(jclass=classes.__getitem__, jint=int, jbyte=bytes, jarray=lambda kind: list)
    monkeypatch.setitem(sys.modules, "java", java)
    monkeypatch.setattr(model, "Backend", importlib.import_module("edge_runtime.inference.android").Backend)
    monkeypatch.setattr(Closed, "log", [])
    return Closed.log


@pytest.mark.parametrize("delegate", [None, "nnapi"])
def test_it_gives_the_same_faces(analyzer, request, delegate):
    expected = [analyzer.analyze(photo)[0] for photo in sorted(ALBUM.iterdir())[:2]]
    request.getfixturevalue("closed")
    android = FaceAnalyzer(delegate=delegate)
    for face, photo in zip(expected, sorted(ALBUM.iterdir()), strict=False):
        (found,) = android.analyze(photo)
        assert (found.box, found.age, *found.identity) == (face.box, face.age, *face.identity)


@pytest.mark.parametrize(
    ("delegate", "reason"), [("nnapi;weak", "whole model"), ("nnapi;absent", "Failed to apply"), ("a.so", "only nnapi")]
)
def test_there_is_no_fall_back_to_the_cpu(closed, delegate, reason):
    with pytest.raises(ModelError, match=reason):
        FaceAnalyzer(delegate=delegate)


def test_native_memory_is_freed_in_order(closed):
    model.Model(manifest.MODELS / "fast.tflite", delegate="nnapi")
    assert closed[-2:] == ["Interpreter", "NnApiDelegate"]
