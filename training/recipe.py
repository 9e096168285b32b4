from dataclasses import dataclass
@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    rate: float
