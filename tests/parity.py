"""Hold one machine to another: `parity.py write FILE` on the first, then `parity.py compare FILE` on the second."""

import platform
import sys
from pathlib import Path

import numpy as np

from edge_runtime import FaceAnalyzer

action, file = sys.argv[1:]
photos = sorted((Path(__file__).parent.parent / "examples/album").glob("*.jpg"))
theirs, ours = np.load(file) if action == "compare" else None, {}
for model, detector in (("default", "group"), ("fast", "full"), ("fast", "short")):
    analyzer, name = FaceAnalyzer(model=model, detector=detector), f"{model}, {detector}"
    faces = [face for photo in photos for face in analyzer.analyze(photo)]
    ours |= {
        f"{name}: {field}": np.array([getattr(face, field) for face in faces]) for field in ("crop", "identity", "age")
    }
    if theirs:
        alone = np.array([analyzer.describe(crop).identity for crop in theirs[f"{name}: crop"]])
        apart = np.abs(alone - theirs[f"{name}: identity"]).max()
        cosine = (ours[f"{name}: identity"] * theirs[f"{name}: identity"]).sum(axis=1).min()
        years = np.abs(ours[f"{name}: age"] - theirs[f"{name}: age"]).max()
        print(f"{platform.machine()}, {name}: {len(faces)} faces, least cosine {cosine:.4f}, ages within {years:.2f}")
        print(f"  on the same crops, embeddings within {apart:.1e}")
        # A crop that differs by one grey level can move an age by a year. The same crop must give the same answer.
        assert cosine >= 0.985 and years <= 1 and apart < 1e-6
if not theirs:
    np.savez(file, **ours)
