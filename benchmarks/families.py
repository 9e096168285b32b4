"""The kinship review's tasks, and family trees from albums, on FIW's validation families."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks import testsets
from benchmarks.accuracy.kinship import RELATIONS
from benchmarks.albums import Filler
from benchmarks.describing import Contestants
from benchmarks.results import Rows
from edge_runtime import Face, Library
from edge_runtime.album.records import MIN_PARENT_CHANCE
from edge_runtime.faces.comparing import birth_gap, child_of, compare
from edge_runtime.faces.kinship import DEGREES, POOLED_PHOTOS, Resemblance, relation_chances
from edge_runtime.inference.calibration import Calibration
from edge_runtime.inference.manifest import ModelSpec
from export.families import PARENTAL
from training.data.datasets import DataSet, fiw

Faces = Mapping[Path, Face]
Figures = Iterator[tuple[str, float]]
ALBUM_FAMILIES = 6


def measure(root: Path, contestants: Contestants, scratch: Path) -> dict[str, Rows]:
    data, ((model, spec),) = fiw(root, "val"), contestants.ours.items()
    described = contestants.describe([sample.path for sample in data.samples], aligned=True)[model]
    faces = {s.path: replace(face, picture=s.photo) for s, face in zip(data.samples, described, strict=True) if face}
    confusion, naming = _relations(testsets.fiw(root), faces, spec.calibration)
    figures = [
        *_pooled(testsets.fiw(root), faces, spec.calibration),
        *_triplets(root, faces, spec.calibration),
        *naming,
        *_search(data, faces, spec.calibration),
        *_trees(data, faces, spec, scratch),
    ]
    return {
        "families": [{"task": name, "%": round(100 * float(share), 1)} for name, share in figures],
        "confusion": confusion,
    }


def _pooled(pairs: testsets.PairList, faces: Faces, fitted: Calibration) -> Figures:
    """Each listed photo, and up to four more of its person. No picture is on both sides."""
    rng, own, chances = np.random.default_rng(0), defaultdict(list), []
    for path, face in faces.items():
        own[path.parent].append(face)

    def some(path: Path, others: list[Face]) -> list[Face]:
        pictures = {face.picture for face in (faces[path], *others)}
        more = [face for face in own[path.parent] if face.picture not in pictures]
        return [faces[path], *(more[n] for n in rng.permutation(len(more))[: POOLED_PHOTOS - 1])]

    sizes = []
    for first, second in np.array(pairs.paths)[pairs.places]:
        one = some(first, [faces[second]])
        chances.append(compare(one, other := some(second, one), fitted).related)
        sizes.append(min(len(one), len(other)))
    right = (np.array(chances) > 0.5) == pairs.matching
    yield "related, up to five photos a person", right.mean()
    yield (
        f"related, the {sizes.count(POOLED_PHOTOS)} pairs with five photos each",
        right[np.equal(sizes, POOLED_PHOTOS)].mean(),
    )
    yield "mean confidence, up to five photos", np.maximum(chances, 1 - np.array(chances)).mean()


def _triplets(root: Path, faces: Faces, fitted: Calibration) -> Figures:
    rows = [([faces[path] for path in paths], theirs) for *paths, theirs in testsets.fiw_triplets(root)]
    chances, truth = np.array([child_of(a, b, c, fitted) for (a, b, c), _ in rows]), [theirs for _, theirs in rows]
    yield "child of these two", np.mean((chances > 0.5) == truth)
    yield "its mean confidence", np.maximum(chances, 1 - chances).mean()
    for place, parent in enumerate(("father", "mother"), 1):
        right = [(compare(three[0], three[place], fitted).related > 0.5) == theirs for three, theirs in rows]
        yield f"by the {parent} alone", float(np.mean(right))


def _relations(pairs: testsets.PairList, faces: Faces, fitted: Calibration) -> tuple[Rows, list[tuple[str, float]]]:
    counts, baseline = Counter[tuple[str, str]](), []
    for places, kind in zip(pairs.places[pairs.matching], pairs.kinds[pairs.matching], strict=True):
        a, b = (faces[pairs.paths[place]] for place in places)
        counts[kind, compare(a, b, fitted).relation] += 1
        chances = relation_chances(*birth_gap([a], [b]), (a.maleness, b.maleness), dict.fromkeys(DEGREES, 0))
        baseline.append(max(chances, key=chances.__getitem__) == RELATIONS[kind])
    rows: Rows = [
        {"true": f"{kind}: {title}", **{short: counts[kind, found] for short, found in RELATIONS.items()}}
        for kind, title in RELATIONS.items()
    ]
    right = sum(counts[each] for each in RELATIONS.items()) / counts.total()
    return rows, [("which of the 11 relations", right), ("by age and gender alone", float(np.mean(baseline)))]


def _search(data: DataSet, faces: Faces, fitted: Calibration) -> Figures:
    """All the photos of one person, against the families without that person."""
    own = defaultdict(list)
    for sample in data.samples:
        own[sample.family, sample.person].append(faces[sample.path])
    homes = np.unique([str(family) for family, _ in own], return_inverse=True)[1]
    families = [np.flatnonzero(homes == home).tolist() for home in range(homes.max() + 1)]
    plain = [[replace(face, kinship=face.identity) for face in each] for each in own.values()]
    for title, people, bias in (("", list(own.values()), fitted.same_photo_bias), (" by identity cosine", plain, 0)):
        resemblance, ranks, precisions = Resemblance.between(people, bias), [], []
        for person, home in enumerate(homes):
            scores = resemblance.to_families(person, [[n for n in family if n != person] for family in families])
            ranks.append((scores > scores[home]).sum())
            others = np.arange(len(homes)) != person
            precisions.append(average_precision_score(homes[others] == home, resemblance.cosines[person, others]))
        yield f"family, rank-1{title}", float(np.mean(np.less(ranks, 1)))
        yield f"family, rank-5{title}", float(np.mean(np.less(ranks, 5)))
        yield f"relatives, mAP{title}", float(np.mean(precisions))


def _trees(data: DataSet, faces: Faces, spec: ModelSpec, scratch: Path) -> Figures:
    """Albums of a few families each, undated, in which the people have been put right."""
    names = np.random.default_rng(0).permutation(sorted({str(sample.family) for sample in data.samples}))
    parental = {frozenset(relation[:2]) for relation in data.relations if relation.kind in PARENTAL}
    found, wanted = [], 0
    for start in range(0, len(names), ALBUM_FAMILIES):
        photos = defaultdict(list)
        for sample in data.samples:
            if sample.family in names[start : start + ALBUM_FAMILIES]:
                photos[sample.photo].append(sample)
        with Library(scratch / f"album-{start}.db") as library:
            filler, ids = Filler(library, spec), defaultdict(list)
            for samples in photos.values():
                filler.add(
                    [replace(faces[s.path], box=(200.0 * n, 0, 200.0 * n + 112, 112)) for n, s in enumerate(samples)]
                )
            for face, sample in zip(library.faces(), (s for each in photos.values() for s in each), strict=True):
                ids[sample.person].append(face.id)
            people = {library.split(own): person for person, own in ids.items()}
            wanted += sum(pair <= ids.keys() for pair in parental)
            links = [link for family in library.families(0.3) for link in family.links if link.kind == "parent"]
            found += [(link.chance, frozenset((people[link.first], people[link.second])) in parental) for link in links]
    chances, right = np.array(found, float).T
    for title, least in (("shown by default", MIN_PARENT_CHANCE), ("from a chance of 0.3", 0.3)):
        yield f"parent links {title}: precision", right[chances >= least].mean()
        yield f"parent links {title}: recall", right[chances >= least].sum() / wanted
        yield f"parent links {title}: mean chance", chances[chances >= least].mean()
