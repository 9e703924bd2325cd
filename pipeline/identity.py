"""Tell files apart by their content."""

import hashlib
from pathlib import Path

SAMPLES = 64
SAMPLE_BYTES = 2**16


def fingerprint(path: Path | str) -> str:
    """A hash of the size and of 64 blocks spread over the file: all of a file up to 4 MB."""
    size = Path(path).stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with open(path, "rb") as file:
        for index in range(SAMPLES):
            file.seek(max(0, size - SAMPLE_BYTES) * index // (SAMPLES - 1))
            digest.update(file.read(SAMPLE_BYTES))
    return digest.hexdigest()[:32]
