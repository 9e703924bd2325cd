"""What a run keeps in `.work/`: some of it for the next run to go on from, and some for its own workers alone."""

import socket
import uuid
from dataclasses import dataclass

from shotbook import ShotbookError
from shotbook.pipeline.identity import file_key, short_hash
from shotbook.pipeline.places import Place, cause_of


@dataclass(frozen=True)
class Workspace:
    root: Place
    run: str  # Workers can outlive a killed driver for a moment, and must not be taken for the next one's.

    @classmethod
    def begin(cls, root: Place) -> Workspace:
        (root / "runs").delete_tree()
        workspace = cls(root, uuid.uuid4().hex)
        (workspace._scratch / "begun").write(b".")
        return workspace

    def end(self) -> None:
        for name in ("runs", "fingerprints"):
            (self.root / name).delete_tree()

    def require_reach(self) -> None:
        """That this machine sees what the driver wrote, and can write there."""
        try:
            (self._scratch / "begun").read()
            (self._scratch / "reached").write(b".")
        except OSError as error:
            raise ShotbookError(
                f"{self.root}: the worker on {socket.gethostname()} cannot reach the output ({cause_of(error)}); "
                "--out must be an s3:// URI or a folder that every node mounts at the same path"
            ) from error

    @property
    def fingerprints(self) -> Place:
        return self.root / "fingerprints"

    def segments(self, video: str) -> Place:
        return self.root / "segments" / file_key(video)

    def tallies(self, file: Place) -> Place:
        return self._scratch / "tallies" / short_hash(file.uri)

    def staged(self, video: str) -> Place:
        return self._scratch / "staged" / file_key(video)

    @property
    def _scratch(self) -> Place:
        return self.root / "runs" / self.run
