"""Tell files apart by their content."""

import hashlib
from pathlib import Path


def fingerprint(path: Path | str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
