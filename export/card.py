"""Write a model's card: what it is, what it learnt from, and how it did on held-out data."""

from edge_runtime.inference.manifest import ModelSpec
from export.nnapi import least_level
from training.data.crops import load_sets
from training.recipe import Run
from training.tables import table

Figures = dict[str, dict[str, float]]  # For each form of the model, the value of each measure.


def model_card(spec: ModelSpec, run: Run, figures: Figures, inherited: list[str]) -> str:
    """Return the card in Markdown. `inherited` names the calibration values that are the default model's."""
    stages = [[stage, each.steps, each.batch, each.rate] for stage, each in run.recipe.schedules.items()]
    paragraphs = [
        f"# Model card: {spec.id}",
        _summary(spec),
        "\n".join(f"- {fact}." for fact in _facts(spec, run, inherited)),
        table(["stage", "steps", "batch", "rate"], stages),
        "## Figures",
        "Measured at export, on the held-out tenth of the training data. Drift is the mean difference from float.",
        _figures_table(figures),
    ]
    return "\n\n".join(paragraphs) + "\n"


def _summary(spec: ModelSpec) -> str:
    content = spec.path.read_bytes()
    return (
        f"`{spec.path.name}` is fully int8, {len(content) / 1e6:.2f} MB, and one XNNPACK partition.\n"
        f"By the NNAPI delegate's rules it runs whole from Android API level {least_level(content)}.\n"
        f"Licence: {spec.licence}."
    )


def _facts(spec: ModelSpec, run: Run, inherited: list[str]) -> list[str]:
    shape = " x ".join(map(str, spec.input["shape"]))
    outputs = ", ".join(f"{name} ({size})" for name, size in spec.outputs.items())
    facts = [
        f"Input: {shape}, {spec.input['colours']}, {spec.input['values']}",
        f"Outputs, with their channels: {outputs}",
        f"Started from: {run.recipe.credit}",
    ]
    if run.start:
        facts.append("Carried on from an earlier checkpoint: the stages below are only those of the last run")
    facts += [f"Trained on: {data.credit}" for data in load_sets(run)]
    if inherited:
        facts.append(f"Calibrated as the default model, for lack of data: {', '.join(inherited)}")
    return facts


def _figures_table(figures: Figures) -> str:
    measures = dict.fromkeys(measure for column in figures.values() for measure in column)
    rows = []
    for measure in measures:
        cells = [f"{column[measure]:.4f}" if measure in column else "" for column in figures.values()]
        rows.append([measure, *cells])
    return table(["", *figures], rows)
