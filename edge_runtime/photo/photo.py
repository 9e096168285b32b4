import numpy as np
from PIL import Image
class Photo:
    def __init__(self,p): self.p=p
    def pixels(self): return np.asarray(Image.open(self.p).convert('RGB'))
