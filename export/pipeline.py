"""Turn a finished run into a checked int8 file, with its manifest and card."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from edge_runtime.inference.calibration import Calibration
from edge_runtime.inference.manifest import MANIFEST, ModelSpec
from export.card import model_card
from export.checks import check_drift, check_int8, interface
from export.convert import float_file, int8_file
from export.detector import DetectorSubject
from export.faces import CALIBRATED, FaceSubject
from export.kernels import with_small_kernels
from export.quantize import train_quantized
from export.subject import Subject, answer
from training.network.checkpoint import load_network
from training.recipe import Run

TYPICAL_PICTURES = 128  # Post-training quantization takes its ranges from this many.
FORMS = {"float": "float", "ptq": "post-training int8", "qat": "QAT int8"}


def export(run: Run, output: Path) -> Path:
    """Write the run's QAT int8 model to the folder `output`, if it passes the checks, and return its path.

    All three forms go to the run's `forms` folder, for comparing.
    """
    recipe = run.recipe
    subject: Subject = DetectorSubject(run) if recipe.kind == "detector" else FaceSubject(run)
    typical = subject.draw(np.random.default_rng(recipe.seed), TYPICAL_PICTURES)
    network = with_small_kernels(load_network(run.network), typical)
    contents = {
        "float": float_file(network, subject.size),
        "ptq": int8_file(network, subject.size, typical),
        "qat": int8_file(train_quantized(network, subject.draw, subject.imitation, run), subject.size),
    }
    check_int8(contents["qat"])
    specs = {form: _write(content, run.folder / "forms" / f"{form}.tflite", run) for form, content in contents.items()}
    answers = {form: answer(spec, subject.held_out) for form, spec in specs.items()}
    drifts = {form: subject.drift(answers[form], answers["float"]) for form in ("ptq", "qat")}
    check_drift(drifts["qat"], recipe.drift)

    fitted = subject.calibrate(answers["qat"])
    is_partial = fitted and not fitted.keys() >= CALIBRATED
    inherited = ModelSpec.load("default").calibration.to_json() if is_partial else {}
    calibration = Calibration.from_json(inherited | fitted) if fitted else None
    for spec in specs.values():
        _add_to_manifest(replace(spec, fitted=calibration))
    final = replace(_write(contents["qat"], output / f"{recipe.name}.tflite", run), fitted=calibration)
    _add_to_manifest(final)

    figures = {title: subject.figures(answers[form]) for form, title in FORMS.items()}
    for form, drift in drifts.items():
        figures[FORMS[form]] |= {f"{name} drift": size for name, size in drift.items()}
    card = model_card(final, run, figures, sorted(inherited.keys() - fitted))
    final.path.with_suffix(".md").write_text(card, "utf-8")
    return final.path


def _write(content: bytes, path: Path, run: Run) -> ModelSpec:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    digest = hashlib.sha256(content).hexdigest()
    return ModelSpec(path, f"{run.recipe.name}-{digest[:8]}", digest, run.recipe.licence, **interface(content))


def _add_to_manifest(spec: ModelSpec) -> None:
    manifest = spec.path.with_name(MANIFEST)
    entries = json.loads(manifest.read_bytes()) if manifest.exists() else {}
    entries[spec.path.stem] = spec.entry()
    manifest.write_text(json.dumps(entries, indent=2) + "\n")
