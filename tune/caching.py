"""Arrays that take long to make from a video or picture, kept from one training run to the next."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shotbook import ShotbookError
from shotbook.pipeline.containers import VideoError
from shotbook.pipeline.places import LocalPlace


@dataclass(frozen=True)
class CachedArray:
    path: Path
    source: Path | str

    def made(self, make: Callable[[], np.ndarray]) -> Path:
        if not self.path.exists():
            try:
                np.save(content := io.BytesIO(), make())
            except VideoError as error:
                raise ShotbookError(f"{self.source}: {error}") from error
            LocalPlace(self.path).write(content.getvalue())
        return self.path
