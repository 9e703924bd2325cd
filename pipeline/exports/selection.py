"""The rows that are being exported, and what a format makes of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath

import pandas as pd
import pyarrow as pa

from shotbook import ShotbookError
from shotbook.pipeline.database import Database
from shotbook.pipeline.footage import Footage
from shotbook.pipeline.identity import file_key

Writer = Callable[[Path], object]
Files = dict[str, Writer]  # By name.
MOST_STEM_BYTES = 120


def bytes_writer(content: bytes) -> Writer:
    return lambda path: path.write_bytes(content)


@dataclass(frozen=True)
class Selection:
    database: Database
    rows: pa.Table  # In the order of video and time.
    footage: dict[str, Footage]  # Of each video that is exported, with rows or without.

    @cached_property
    def frame(self) -> pd.DataFrame:
        return self.rows.to_pandas()

    def by_video(self) -> Iterator[tuple[str, pd.DataFrame]]:
        places = self.frame.groupby("video").indices
        return ((video, self.frame.iloc[places.get(video, [])]) for video in self.footage)

    @cached_property
    def stems(self) -> dict[str, str]:
        """Safe as file names. Namesakes get their ids too."""
        stems = {video: safe_stem(PurePath(each.source.name).stem) for video, each in self.footage.items()}
        counts = Counter(stem.casefold() for stem in stems.values())
        return {video: stem + f"-{file_key(video)}" * (counts[stem.casefold()] > 1) for video, stem in stems.items()}

    def names(self, key: Callable[[str], str] = str) -> dict[str, str]:
        """The files' names, for a format that knows a video by nothing else."""
        names, videos_of = {video: each.source.name for video, each in self.footage.items()}, defaultdict(list)
        for video, name in names.items():
            videos_of[key(name).casefold()].append(video)
        for videos in (videos for videos in videos_of.values() if len(videos) > 1):
            raise ShotbookError(
                f"{len(videos)} videos are called {key(names[videos[0]])}, and the format knows a video by its name "
                f"alone; choose among them with --where, by their ids: {', '.join(videos)}"
            )
        return names


def safe_stem(name: str) -> str:
    plain = re.sub(r'^\.|[\x00-\x1f<>:"/\\|?*]', "_", name)
    return plain.encode(errors="replace")[:MOST_STEM_BYTES].decode(errors="ignore")
