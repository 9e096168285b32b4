"""Measure what photos say of every two people: their resemblance, the years between them, and their company."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from edge_runtime.album.store.records import KinshipFaces
from edge_runtime.arrays import Floats
from edge_runtime.faces.births import BIRTH_DTYPE, face_births, person_birth
from edge_runtime.faces.kinship import UNDATED_DEVIATION, Resemblance, faces_by_picture, first_faces

MAX_COMPANY = 12  # A photo of more people says little of who belongs with whom.
MEAN_AGE_VARIANCE = 0.7  # That of a person's mean age, over that of one face. Errors repeat, so it falls little.


@dataclass(frozen=True)
class PairFeatures:
    """Holds matrices of shape (people, people), and some values of shape (people,)."""

    resemblance: Resemblance
    gaps: Floats  # By how many years the row's person is older than the column's.
    gap_variances: Floats
    shared_photos: Floats  # The photos that show both. The diagonal has each person's own.
    oldest: Floats  # The greatest age that each is seen at.
    maleness: Floats  # It is 1 for a man and 0 for a woman.

    @classmethod
    def of(
        cls, faces: KinshipFaces, born: Sequence[float | None], maleness: Floats, same_photo_bias: float
    ) -> "PairFeatures":
        """Measure them from the faces of some people, and the birth in years of those for whom it is known.

        A gap comes from the two births if both have one, or else from their ages in the photos that they share, or
        else from their mean ages.
        """
        faces_of = np.split(np.arange(len(faces.owners)), first_faces(faces.owners)[1:])
        estimates = face_births(faces.years, faces.ages, faces.range_widths)
        births = np.array(
            [person_birth(year, estimates[own]) for year, own in zip(born, faces_of, strict=True)], BIRTH_DTYPE
        )
        has_birth = births["votes"] > 0
        both_have_births = np.outer(has_birth, has_birth)
        birth_gaps = births["year"] - births["year"][:, None]
        birth_variances = births["min_variance"][:, None] + births["min_variance"]

        shared_photos, summed_gaps = _company(faces, len(faces_of))
        np.fill_diagonal(shared_photos, [len(set(faces.photos[own].tolist())) for own in faces_of])
        mean_ages = np.array([faces.ages[own].mean() for own in faces_of])
        variances = np.array([(estimates["min_variance"][own] * MEAN_AGE_VARIANCE).mean() for own in faces_of])
        age_gaps = np.where(
            shared_photos > 0, summed_gaps / np.maximum(shared_photos, 1), mean_ages[:, None] - mean_ages
        )
        age_variances = variances[:, None] + variances + UNDATED_DEVIATION**2 * (shared_photos == 0)
        return cls(
            resemblance=resemblance_of(faces, same_photo_bias),
            gaps=np.where(both_have_births, birth_gaps, age_gaps).astype(np.float32),
            gap_variances=np.where(both_have_births, birth_variances, age_variances).astype(np.float32),
            shared_photos=shared_photos,
            oldest=np.array([faces.ages[own].max() for own in faces_of]),
            maleness=maleness,
        )


def resemblance_of(faces: KinshipFaces, same_photo_bias: float) -> Resemblance:
    """Measure only the resemblance between the owners of some faces."""
    return Resemblance.of(faces.vectors, faces.qualities, faces.owners, faces.photos.tolist(), same_photo_bias)


def _company(faces: KinshipFaces, people: int) -> tuple[Floats, Floats]:
    """Count the photos that every two people share, and sum the differences between their ages in those photos."""
    shared_photos = np.zeros((people, people), np.float32)
    summed_gaps = np.zeros((people, people), np.float32)
    owners = faces.owners.tolist()
    ages = faces.ages.tolist()
    for together in faces_by_picture(faces.photos.tolist()):
        age_of = {owners[face]: ages[face] for face in together}
        if len(age_of) <= MAX_COMPANY:
            for first, second in permutations(age_of, 2):
                shared_photos[first, second] += 1
                summed_gaps[first, second] += age_of[first] - age_of[second]
    return shared_photos, summed_gaps
