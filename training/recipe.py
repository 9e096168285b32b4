"""A recipe says what to train, and a run is one folder in which a recipe is carried out."""

import json
import tomllib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from edge_runtime.errors import KinlensError

RECIPES = Path(__file__).parent / "recipes"
CHECKPOINTS = Path(__file__).parent / "checkpoints"


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    rate: float


@dataclass(frozen=True)
class Recipe:
    name: str
    credit: str  # for the network that it starts from
    licence: str
    schedules: dict[str, Schedule]
    drift: dict[str, float]  # the most that each measure of the int8 model may differ from the float one
    kind: Literal["faces", "detector"] = "faces"
    sets: list[str] = field(default_factory=lambda: ["folder"])
    seed: int = 0
    cost: float = 1  # the share of the teacher's running time to prune to
    precision: Literal["float32", "mixed_bfloat16"] = "float32"

    @classmethod
    def parse(cls, values: dict[str, Any]) -> "Recipe":
        values["schedules"] = {stage: Schedule(**each) for stage, each in values["schedules"].items()}
        return cls(**values)

    @classmethod
    def load(cls, name_or_file: str) -> "Recipe":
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
    folder: Path
    recipe: Recipe
    data: Path
    teacher: Path | None = None

    @property
    def network(self) -> Path:
        """The finished float network."""
        return self.folder / "float.npz"

    def checkpoint(self, stage: str) -> Path:
        return self.folder / f"{stage}.npz"

    def begin(self) -> None:
        """Record the run. Checkpoints are only resumed with the settings that made them."""
        file = self.folder / "run.json"
        teacher = self.teacher and str(self.teacher.resolve())
        settings = {"recipe": asdict(self.recipe), "data": str(self.data.resolve()), "teacher": teacher}
        if any(self.folder.glob("*.npz")) and file.exists() and json.loads(file.read_text()) != settings:
            raise KinlensError(f"{self.folder} holds a run with other settings: choose another --run folder")
        self.folder.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(settings, indent=2))

    @classmethod
    def finished(cls, folder: Path) -> "Run":
        if not (folder / "float.npz").exists():
            raise KinlensError(f"{folder} holds no finished run: `python -m training` makes one")
        settings = json.loads((folder / "run.json").read_text())
        teacher = settings["teacher"] and Path(settings["teacher"])
        return cls(folder, Recipe.parse(settings["recipe"]), Path(settings["data"]), teacher)
