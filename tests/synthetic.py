"""Tiny networks and generated faces, to train on in seconds."""

import cv2
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from PIL import Image
from safetensors.numpy import save_file


class Graph:
    def __init__(self):
        self.nodes, self.constants, self.rng = [], [], np.random.default_rng(0)

    def node(self, op, inputs, *weights, **options):
        name = f"n{len(self.nodes)}"
        constants = [numpy_helper.from_array(np.float32(w), f"{name}w{n}") for n, w in enumerate(weights)]
        self.constants += constants
        self.nodes.append(helper.make_node(op, [*inputs, *(each.name for each in constants)], [name], **options))
        return name

    def conv(self, x, inputs, outputs, size=1, stride=1):
        """One input channel makes it depthwise."""
        kernel = self.rng.normal(0, (1.3 / inputs) ** 0.5 / size, (outputs, inputs, size, size))
        options = {"strides": [stride] * 2, "pads": [size // 2] * 4, "group": outputs if inputs == 1 else 1}
        return self.node("Conv", [x], kernel, self.rng.normal(0, 0.1, outputs), **options)

    def prelu(self, x, channels):
        return self.node("PRelu", [x], self.rng.uniform(-0.3, 1.2, (channels, 1, 1)))

    def save(self, path, output):
        image = helper.make_tensor_value_info("face", TensorProto.FLOAT, [None, 3, 112, 112])
        graph = helper.make_graph(self.nodes, "tiny", [image], [onnx.ValueInfoProto(name=output)], self.constants)
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)
        return path


def tiny_recogniser(path):
    """With every construct of the published ones: strides, residual blocks, split layers and a dense end."""
    g = Graph()
    x = g.prelu(g.conv("face", 3, 16, 3, 2), 16)
    x = g.conv(g.prelu(g.conv(x, 1, 16, 3, 2), 16), 16, 16)
    for inputs in (16, 32):
        halves = [g.prelu(g.conv(x, inputs, 16), 16) for _ in range(2)]
        x = g.conv(g.prelu(g.conv(g.node("Concat", halves, axis=1), 1, 32, 3, 2), 32), 32, 32)
        x = g.node("Add", [x, g.conv(g.prelu(g.conv(x, 32, 32), 32), 32, 32)])
    x = g.node("Flatten", [g.prelu(g.conv(x, 32, 4), 4)])
    return g.save(path, g.node("Gemm", [x], g.rng.normal(0, 0.1, (32, 4 * 49)), np.zeros(32), transB=1))


def tiny_yunet(path):
    """YuNet's convolutions in their order, eight channels wide."""
    g = Graph()
    x = g.conv("face", 3, 8, 3, 2)
    g.constants[0].CopyFrom(numpy_helper.from_array(numpy_helper.to_array(g.constants[0]) / 128, g.constants[0].name))
    for width in [8] * 17 + [1] * 3 + [4] * 3 + [1] * 3 + [10] * 3:
        x = g.conv(g.conv(x, 8, width), 1, width, 3)
    return g.save(path, x)


def tiny_siglip(path, width=128, patch_side=16, grid=14):
    """One block with two heads, under the published names."""
    rng = np.random.default_rng(0)
    block = "encoder.layers.0"
    shapes = {f"{block}.self_attn.{part}_proj": (width, width) for part in ("q", "k", "v", "out")}
    shapes |= {f"{block}.mlp.fc1": (2 * width, width), f"{block}.mlp.fc2": (width, 2 * width)}
    shapes["embeddings.patch_embedding"] = (width, 3, patch_side, patch_side)
    weights = {f"{name}.weight": rng.normal(0, np.prod(shape[1:]) ** -0.5, shape) for name, shape in shapes.items()}
    weights |= {f"{name}.bias": rng.normal(0, 0.1, shape[0]) for name, shape in shapes.items()}
    for norm in (f"{block}.layer_norm1", f"{block}.layer_norm2", "post_layernorm"):
        weights |= {f"{norm}.weight": rng.uniform(0.5, 1.5, width), f"{norm}.bias": rng.normal(0, 0.1, width)}
    weights["embeddings.position_embedding.weight"] = rng.normal(0, 0.5, (grid**2, width))
    save_file({f"vision_model.{name}": np.float32(values) for name, values in weights.items()}, path)
    return path


def drawn_face(rng, age, male, pattern):
    """A disc that grows with age, is light or dark by gender, and lies on a person's own pattern."""
    pixels = cv2.resize(pattern + rng.normal(0, 6, pattern.shape), (112, 112)).clip(0, 255).astype(np.uint8)
    return cv2.circle(pixels, (56, 56), int(8 + age / 2), (240 if male else 15,) * 3, -1)


def drawn_wall(rng):
    """Green stripes, which no drawn face has."""
    stripes = np.sin(np.arange(224) / rng.uniform(1, 3))[:, None, None] * 60 + rng.normal((50, 170, 50), 15)
    return np.broadcast_to(stripes, (224, 224, 3)).clip(0, 255).astype(np.uint8)


def drawn_folder(folder, families=60):
    rng, lines = np.random.default_rng(0), ["file,age,gender,person,family,aligned"]
    for family in range(families):
        shared = rng.normal(128, 25, (4, 4, 3))
        for person, gender in enumerate("fmf"):
            pattern = shared + rng.normal(0, 20, shared.shape)
            for age in rng.integers(0, 70, 4):
                name = f"{len(lines)}.png"
                Image.fromarray(drawn_face(rng, age, gender == "m", pattern)).save(folder / name)
                lines.append(f"{name},{age},{gender},{person},{family},yes")
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder
