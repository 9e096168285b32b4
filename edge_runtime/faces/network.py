import numpy as np


def normalise(crops):
    return (crops.astype(np.float32) - 128) / 128
