"""An environment's picture, as a recording keeps it."""

import base64
import io
from typing import Any

import numpy as np

from rewards.io.record.signals import as_array

MOST_FRAMES = 10_000  # of one episode, which are all held in memory until it ends
_MOST_PIXELS = 480  # on a side


def as_jpeg(pixels: Any) -> str:
    """A picture of height × width × colours, from 0 to 255, as JPEG in base 64. Raises ValueError for anything else."""
    from PIL import Image

    array = as_array(pixels)
    if array.ndim != 3:
        raise ValueError('it takes an environment made with render_mode="rgb_array", or height × width × colours')
    array = np.clip(np.nan_to_num(array), 0, 255).astype(np.uint8) if array.dtype != np.uint8 else array
    image = Image.fromarray(array[:, :, 0] if array.shape[2] == 1 else array).convert("RGB")
    image.thumbnail((_MOST_PIXELS, _MOST_PIXELS))
    data = io.BytesIO()
    image.save(data, "JPEG", quality=75)
    return base64.b64encode(data.getvalue()).decode()
