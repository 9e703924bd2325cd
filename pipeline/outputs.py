"""Where a command's results go."""

from pathlib import Path

from shotbook import ShotbookError
from shotbook.pipeline.cluster import under_ray_job
from shotbook.pipeline.inputs import StrPath, as_place, local_path
from shotbook.pipeline.places import LocalPlace, Place


def output_place(name: StrPath) -> Place:
    """A folder on a disk is made."""
    if under_ray_job() and "://" not in str(name) and not Path(name).expanduser().is_absolute():
        raise ShotbookError(f"{name}: a Ray job's working folder is temporary, so --out must be an absolute path")
    if isinstance(place := as_place(name), LocalPlace):
        try:
            place.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ShotbookError(f"{place}: cannot make the output folder: {error.strerror}") from error
    return place


def output_folder(name: StrPath, *, must_be_empty: bool = False) -> Path:
    folder = local_path(name)
    output_place(name)
    if must_be_empty and any(folder.iterdir()):
        raise ShotbookError(f"{folder}: the folder is not empty, and files in it could be overwritten")
    return folder
