"""Arrays that take long to make from a video or picture, kept from one training run to the next."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shotbook.pipeline.containers import naming
from shotbook.pipeline.places import LocalPlace


@dataclass(frozen=True)
class CachedArray:
    path: Path
    source: Path | str

    def made(self, make: Callable[[], np.ndarray]) -> Path:
        if not self.path.exists():
            with naming(self.source):
                np.save(content := io.BytesIO(), make())
            LocalPlace(self.path).write(content.getvalue())
        return self.path
