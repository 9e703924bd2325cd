"""`shotbook label`: model-label footage with the teachers."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from shotbook import ShotbookError
from shotbook.pipeline.inputs import StrPath, as_paths, as_places, find_media
from shotbook.pipeline.outputs import output_folder


def label(data: StrPath | Iterable[StrPath], out: StrPath, *, blazepose: StrPath, pictures: int = 100) -> int:
    """Write a COCO set of people, rackets and poses to `out`, and return its number of images.

    `pictures` frames, spread evenly over the files, get boxes. In video, poses are then followed
    through the next frames, which costs little. `blazepose` is `pose_landmark_full.tflite`.
    """
    if not (find_spec("transformers") and find_spec("openvino")):
        raise ShotbookError("labelling needs the teachers: install shotbook with its [teachers] extra")
    from shotbook.tune.labelling import label_footage

    files = [Path(entry.file.address) for entry in find_media(as_places(as_paths(data)))]
    if not files:
        raise ShotbookError("no videos or pictures under --data")
    return label_footage(files, output_folder(out, must_be_empty=True), as_paths(blazepose)[0], pictures)
