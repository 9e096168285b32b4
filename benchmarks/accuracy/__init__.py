"""The papers' protocols. A face that is not found counts as a wrong answer."""

from pathlib import Path

from benchmarks.accuracy import age, identity, kinship
from benchmarks.accuracy.report import Report
from benchmarks.describing import Contestants


def measure(root: Path, contestants: Contestants) -> Report:
    report = Report()
    for protocol in (identity.lfw, identity.fgnet, age.utkface, age.fgnet, age.adience, kinship.fiw, kinship.kinface):
        protocol(root, contestants, report)
    return report
