"""Rows as spans of a video, in XML."""

import re
from collections import defaultdict
from pathlib import PurePath
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from shotbook.pipeline.exports.selection import Files, Selection, bytes_writer
from shotbook.pipeline.footage import span_of
from shotbook.pipeline.table_tennis.mediaeval import to_files

CODES = ("type", "code", "role", "winning_player")  # The first that a row has names its line of the timeline.
LABELS = (
    *("player", "hitter", "type", "subtype", "outcome", "direction", "backhand", "hitter_zone", "landing_zone"),
    *("rally", "shot", "game", "server", "winner", "ending", "points_1", "points_2"),
    *("difficulty", "execution", "score", "team", "number", "track"),
)
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def sportscode(chosen: Selection) -> Files:
    instances: dict[str, Element] = defaultdict(lambda: Element("ALL_INSTANCES"))
    wanted = [
        name for name in chosen.rows.column_names if name in (*CODES, *LABELS, "video", "time_s", "start_s", "end_s")
    ]
    for row in chosen.rows.select(wanted).to_pylist():
        instance = SubElement(timeline := instances[row["video"]], "instance")
        start_s, end_s = span_of(row)
        code = next(filter(None, map(row.get, CODES)), "unknown")
        for tag, text in {"ID": len(timeline), "start": f"{start_s:.3f}", "end": f"{end_s:.3f}", "code": code}.items():
            SubElement(instance, tag).text = NOT_XML.sub("", str(text))
        for name in (name for name in LABELS if row.get(name) is not None):
            label = SubElement(instance, "label")
            SubElement(label, "group").text, SubElement(label, "text").text = name, NOT_XML.sub("", str(row[name]))
    files = {}
    for video, stem in chosen.stems.items():
        (root := Element("file")).append(instances[video])
        indent(root)
        files[f"{stem}.xml"] = bytes_writer(tostring(root, "utf-8", xml_declaration=True))
    return files


def mediaeval(chosen: Selection) -> Files:
    contents = to_files(chosen.frame, chosen.names(lambda name: PurePath(name).stem))
    return {name: bytes_writer(content) for name, content in contents.items()}
