import json
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from edge_runtime import FaceAnalyzer, KinlensError
from edge_runtime.device.bundle import write_bundle
from edge_runtime.faces.detectors.group_network import GroupNetwork
from edge_runtime.inference.manifest import ModelSpec
from edge_runtime.inference.model import NamedModel
from tests.helpers import ALBUM, ROOT, collage, example

READ_METADATA = """
import sys
from mediapipe.tasks.python.metadata.metadata import MetadataDisplayer
print(MetadataDisplayer.with_model_file(sys.argv[1]).get_metadata_json())
"""
ANALYZE = """async ([tier, reach, files]) => {
    const analyze = await (await import("./faces.js")).loadAnalyzer("bundle", tier, reach), faces = [];
    for (const file of files) {
        const photo = await createImageBitmap(await (await fetch(file)).blob());
        const pen = new OffscreenCanvas(photo.width, photo.height).getContext("2d");
        pen.drawImage(photo, 0, 0);
        faces.push(...await analyze(pen.getImageData(0, 0, photo.width, photo.height)));
    }
    return faces;
}"""


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    write_bundle(folder := tmp_path_factory.mktemp("site") / "bundle")
    return folder


@pytest.fixture(scope="module")
def page(bundle, browser):
    site, faults = bundle.parent, []
    for file in filter(lambda file: file.is_file(), (ROOT / "examples/browser").iterdir()):
        shutil.copy(file, site)
    subprocess.run(["npm", "install", "--silent", "--no-audit", "--ignore-scripts"], cwd=site, check=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address, page = (
            f"http://127.0.0.1:{server.server_port}/",
            browser.new_page(viewport={"width": 375, "height": 700}),
        )
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
        page.goto(address)
        expect(page.get_by_role("status")).to_contain_text("Ready", timeout=60_000)
        yield page
        server.shutdown()
    assert faults == []


@pytest.mark.parametrize("tier", ["default", "fast"])
def test_bundled_networks_give_the_reference_outputs(bundle, tier):
    expected = json.loads((bundle / "reference/expected.json").read_text())[tier]["crop"]
    outputs = NamedModel(ModelSpec.load(bundle / f"{tier}.tflite"))(
        np.asarray(Image.open(bundle / "reference/crop.png"))
    )
    assert outputs.keys() == expected.keys()
    for name, values in outputs.items():
        np.testing.assert_allclose(values, expected[name], atol=1e-5)


def test_the_bundled_detector_finds_the_reference_face(bundle):
    expected = json.loads((bundle / "reference/expected.json").read_text())["group"]
    found = GroupNetwork(ModelSpec.load(bundle / "group.tflite")).detect(
        np.asarray(Image.open(bundle / "reference/photo.png"))
    )
    assert found[0].box == pytest.approx(expected[0]["box"], abs=0.01)


def test_mediapipe_reads_the_metadata(bundle, mediapipe_python):
    metadata = json.loads(subprocess.check_output([mediapipe_python, "-c", READ_METADATA, bundle / "fast.tflite"]))
    spec, (graph,) = ModelSpec.load("fast"), metadata["subgraph_metadata"]
    (image,) = graph["input_tensor_metadata"]
    assert (metadata["version"], metadata["license"]) == (spec.id, spec.licence)
    assert image["content"]["content_properties"] == {"color_space": "RGB"}
    assert image["process_units"] == [
        {"options_type": "NormalizationOptions", "options": {"mean": [128], "std": [128]}}
    ]
    assert [output["name"] for output in graph["output_tensor_metadata"]] == list(spec.outputs)


def test_only_an_earlier_bundle_is_written_over(bundle, tmp_path):
    assert bundle / "fast.tflite" in write_bundle(bundle)
    (tmp_path / "manifest.json").write_text("mine")
    with pytest.raises(KinlensError, match="other files"):
        write_bundle(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(("tier", "reach"), [("fast", "full"), ("fast", "short"), ("default", "full")])
def test_the_browser_matches_python(bundle, page, tier, reach):
    collage((1280, 720), ("biden", 600, (10, 30)), ("collins", 500, (700, 60))).save(bundle.parent / "two.png")
    example("obama-portrait").rotate(20).save(bundle.parent / "tilted.png")
    shutil.copytree(ALBUM, bundle.parent / "album", dirs_exist_ok=True)
    files = ["bundle/reference/photo.png", "two.png", "tilted.png", *(f"album/{file.name}" for file in ALBUM.iterdir())]
    analyzer = FaceAnalyzer(model=tier, detector=reach)
    expected = [face for file in files for face in analyzer.analyze(bundle.parent / file)]
    found = page.evaluate(ANALYZE, [tier, reach, files])
    assert len(found) == len(expected) >= 8
    for ours, theirs in zip(expected, found, strict=True):
        assert min(ours.identity @ theirs["identity"], ours.kinship @ theirs["kinship"]) > 0.985
        assert theirs["age"] == pytest.approx(ours.age, abs=0.5)
        assert theirs["maleness"] == pytest.approx(ours.maleness, abs=0.05)


def test_the_page_takes_a_file_and_the_camera(page):
    page.get_by_label("A photo").set_input_files(ALBUM / "collins.jpg")
    expect(page.get_by_role("status")).to_contain_text("female")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.get_by_role("button", name="Camera").click()
    expect(page.get_by_role("status")).to_contain_text("No faces")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("button", name="Camera")).to_be_visible()
