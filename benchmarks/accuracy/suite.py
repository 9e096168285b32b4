"""Run the papers' protocols, and harder ones. A face that is not found counts as a wrong answer."""

from pathlib import Path

from benchmarks.accuracy import age, identity, kinship, lookalikes
from benchmarks.peers.contestants import Contestants
from benchmarks.report.scorecard import Scorecard

# Each takes the folder of the data sets, the contestants and the scorecard. Their order is that of the tables' rows.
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


def measure(root: Path, contestants: Contestants) -> Scorecard:
    """Run every protocol on the data sets in `root`."""
    scores = Scorecard()
    for protocol in PROTOCOLS:
        protocol(root, contestants, scores)
    return scores
