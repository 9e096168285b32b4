"""The papers' protocols, and harder ones. A face that is not found counts as a wrong answer."""

from pathlib import Path

from benchmarks.accuracy import age, identity, kinship, lookalikes
from benchmarks.accuracy.report import Report
from benchmarks.describing import Contestants

PROTOCOLS = (
    identity.lfw,
    identity.fgnet,
    identity.rof,
    age.utkface,
    age.fgnet,
    age.fairface,
    age.adience,
    kinship.fiw,
    kinship.kinface,
    lookalikes.strangers,
    lookalikes.kin_and_self,
    lookalikes.kinship_against_identity,
)


def measure(root: Path, contestants: Contestants) -> Report:
    report = Report()
    for protocol in PROTOCOLS:
        protocol(root, contestants, report)
    return report
