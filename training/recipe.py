"""A recipe says what to train, and a run is one folder in which a recipe is carried out."""

import json
import tomllib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from edge_runtime.errors import KinlensError
from edge_runtime.faces.align import CROP_SIZE

RECIPES = Path(__file__).parent / "recipes"
CHECKPOINTS = Path(__file__).parent / "checkpoints"


@dataclass(frozen=True)
class Schedule:
    """How long and how fast one stage trains."""

    steps: int
    batch: int
    rate: float
    trunk: float = 0  # A trunk that is already trained moves at this share of the rate.
    weights: dict[str, float] = field(default_factory=dict)  # A loss that is not named has a weight of 1.
    finest: int = CROP_SIZE  # Layers with a wider output stay as they are: they take most of a step's time.


@dataclass(frozen=True)
class Recipe:
    """What to train, as a TOML file gives it. docs/training.md describes the keys."""

    name: str
    credit: str  # The model card names the network that it starts from.
    licence: str
    schedules: dict[str, Schedule]
    drift: dict[str, float]  # Each measure of the int8 model may differ from the float one by this much.
    kind: Literal["faces", "detector"] = "faces"
    sets: list[str] = field(default_factory=lambda: ["folder"])
    seed: int = 0
    mentor: str | None = None  # A shipped model to imitate, in place of the teachers.
    cost: float = 1  # The trunk is pruned to this share of its running time.
    early_blocks_dropped: int = 0
    late_blocks_added: int = 0
    crop: int = CROP_SIZE  # The network looks at this many pixels in the middle of the face.
    size: int = CROP_SIZE  # It shrinks them to this many.
    branch: int = 128  # The branch's width, in channels.
    scales: int = 3  # The branch reads this many of the embedding, the trunk's end and its middle.

    def stage(self, name: str) -> Schedule:
        """Return the schedule of the stage with this name."""
        if name not in self.schedules:
            raise KinlensError(f"the recipe {self.name} has no schedule for the stage {name}")
        return self.schedules[name]

    @classmethod
    def parse(cls, values: dict[str, Any]) -> Recipe:
        """Return the recipe with these keys and values."""
        values["schedules"] = {stage: Schedule(**each) for stage, each in values["schedules"].items()}
        return cls(**values)

    @classmethod
    def load(cls, name_or_file: str) -> Recipe:
        """Read one of the project's recipes by its name, or any TOML file."""
        known = {path.stem: path for path in RECIPES.glob("*.toml")}
        path = known.get(name_or_file, Path(name_or_file))
        if not path.is_file():
            raise KinlensError(f"no recipe {name_or_file}: give a TOML file or one of {', '.join(sorted(known))}")
        try:
            return cls.parse({"name": path.stem} | tomllib.loads(path.read_text("utf-8-sig")))
        except (ValueError, TypeError, KeyError) as error:
            raise KinlensError(f"{path}: not a valid recipe ({error})") from error


@dataclass(frozen=True)
class Run:
    """One recipe being carried out: the folder that keeps its checkpoints, and the files that it learns from."""

    folder: Path
    recipe: Recipe
    data: Path
    teachers: tuple[Path, ...] = ()
    start: Path | None = None  # A finished network to carry on from, in place of building a new one.
    age_teacher: Path | None = None

    @property
    def network(self) -> Path:
        """The finished float network."""
        return self.folder / "float.npz"

    def checkpoint(self, stage: str) -> Path:
        """Return the file from which this stage resumes."""
        return self.folder / f"{stage}.npz"

    def begin(self) -> None:
        """Record the run. Checkpoints are only resumed with the settings that made them."""
        file = self.folder / "run.json"
        teachers = [str(teacher.resolve()) for teacher in self.teachers]
        settings = {"recipe": asdict(self.recipe), "data": str(self.data.resolve()), "teachers": teachers}
        for name, path in {"start": self.start, "age_teacher": self.age_teacher}.items():
            if path:
                settings[name] = str(path.resolve())
        if any(self.folder.rglob("*.npz")) and file.exists() and json.loads(file.read_text()) != settings:
            raise KinlensError(f"{self.folder} holds a run with other settings: choose another --run folder")
        self.folder.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(settings, indent=2))

    @classmethod
    def finished(cls, folder: Path) -> Run:
        """Return the run that has finished in this folder."""
        if not (folder / "float.npz").exists():
            raise KinlensError(f"{folder} holds no finished run: `python -m training` makes one")
        settings = json.loads((folder / "run.json").read_text())
        teachers = tuple(map(Path, settings["teachers"]))
        files = {name: Path(settings[name]) for name in ("start", "age_teacher") if name in settings}
        return cls(folder, Recipe.parse(settings["recipe"]), Path(settings["data"]), teachers, **files)
