"""The model card."""

from edge_runtime.inference.manifest import ModelSpec
from export.nnapi import least_level
from training.data.crops import load_sets
from training.recipe import Run
from training.tables import table


def model_card(spec: ModelSpec, run: Run, figures: dict[str, dict[str, float]], inherited: list[str]) -> str:
    """`figures` has a column for each form of the model."""
    measures = dict.fromkeys(measure for column in figures.values() for measure in column)
    rows = [[measure, *(f"{c[measure]:.4f}" if measure in c else "" for c in figures.values())] for measure in measures]
    stages = [[stage, each.steps, each.batch, each.rate] for stage, each in run.recipe.schedules.items()]
    lines = [
        f"# Model card: {spec.id}",
        "",
        f"`{spec.path.name}` is fully int8, {spec.path.stat().st_size / 1e6:.2f} MB, and one XNNPACK partition.",
        f"By the NNAPI delegate's rules it runs whole from Android API level {least_level(spec.path.read_bytes())}.",
        f"Licence: {spec.licence}.",
        "",
        f"- Input: {' x '.join(map(str, spec.input['shape']))}, {spec.input['colours']}, {spec.input['values']}.",
        f"- Outputs, with their channels: {', '.join(f'{name} ({size})' for name, size in spec.outputs.items())}.",
        f"- Started from: {run.recipe.credit}.",
        *(
            ["- Carried on from an earlier checkpoint: of the stages, only `tune` and `qat` ran again."]
            * bool(run.start)
        ),
        *(f"- Trained on: {data.credit}." for data in load_sets(run)),
        *([f"- Calibrated as the default model, for lack of data: {', '.join(inherited)}."] * bool(inherited)),
        "",
        table(["stage", "steps", "batch", "rate"], stages),
        "",
        "## Figures",
        "",
        "Measured at export, on the held-out tenth of the training data. Drift is the mean difference from float.",
        "",
        table(["", *figures], rows),
    ]
    return "\n".join(lines) + "\n"
