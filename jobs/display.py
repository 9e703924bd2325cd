"""What the commands print."""

import csv
import json
import math
import shlex
import sys
from collections import Counter
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from rich.cells import cell_len

from shotbook.pipeline.spreadsheets import spreadsheet_text

if TYPE_CHECKING:
    from shotbook.jobs.analyze import Summary
    from shotbook.jobs.demo import Demo
    from shotbook.jobs.studies import Trained

MAX_CELL_CHARACTERS = 120
MAX_LISTED_FILES = 20


def print_rows(table: pa.Table, format: str) -> None:
    rows = (row for batch in table.to_batches(4096) for row in zip(*(column.to_pylist() for column in batch.columns)))
    if format == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(table.column_names)
        writer.writerows(map(_csv_cell, row) for row in rows)
    elif format == "json":
        objects = (json.dumps(dict(zip(table.column_names, map(_finite, row))), default=_jsonable) for row in rows)
        print("[" + ",\n ".join(objects) + "]")
    else:
        lines = [table.column_names, *([_table_cell(value) for value in row] for row in rows)]
        widths = [max(map(cell_len, column)) for column in zip(*lines)]
        lines.insert(1, ["-" * width for width in widths])
        for line in lines:
            print("  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths)).rstrip())


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _jsonable(value: Any) -> float | int | str:
    if isinstance(value, Decimal):  # DuckDB's sums of integers.
        return int(value) if value == value.to_integral_value() else float(value)
    return str(value)


def _csv_cell(value: Any) -> Any:
    return spreadsheet_text(value) if isinstance(value, str) else value


def _table_cell(value: Any) -> str:
    if isinstance(value, list):
        text = f"[{', '.join(map(_table_cell, value))}]"
        return text if len(text) <= MAX_CELL_CHARACTERS else f"{text[:MAX_CELL_CHARACTERS]}..."
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 0.01 else f"{value:.3f}"
    return "null" if value is None else _printable(str(value))


def _printable(text: str) -> str:
    """Control characters in a file's name must not reach the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def print_summary(summary: Summary) -> None:
    statuses = Counter(file.status for file in summary.files)
    counts = ", ".join(f"{statuses[status]} {status}" for status in ("done", "partial", "failed") if statuses[status])
    print(f"Files: {len(summary.files)} ({counts}), of which {summary.unchanged} unchanged since an earlier run")
    if summary.dives:
        print(f"Dives: {summary.dives}")
    elif summary.people and not summary.shots:
        print(f"Rows of people: {summary.people}")
    elif summary.shots and not summary.rallies:
        print(f"Shots: {summary.shots}")
    else:
        print(f"Rallies: {summary.rallies}, shots: {summary.shots}")
    if summary.frames:
        fps, pace = summary.frames / summary.elapsed_s, summary.video_s / summary.elapsed_s
        print(f"Speed: {summary.frames} frames in {summary.elapsed_s:.0f} s, {fps:.0f} fps, {pace:.1f}x real time")
    noted = sorted((file for file in summary.files if file.message), key=lambda file: file.status == "done")
    for file in noted[:MAX_LISTED_FILES]:
        print(_printable(f"{'note' if file.status == 'done' else file.status}: {file.path}: {file.message}"))
    if len(noted) > MAX_LISTED_FILES:
        print(f"... and {len(noted) - MAX_LISTED_FILES} more, in the message column of the videos table")
    print(f"Tables: {summary.out}")


def print_demo(demo: Demo) -> None:
    print_rows(demo.shots, "table")
    print(f"\nThe simulator played {demo.true_shots} shots; {demo.matched_shots} were found within 2 frames.")
    print_summary(demo.summary)
    print(f"Overlay: {demo.overlay}")
    print(f"Watch and filter it with: shotbook view {shlex.quote(str(demo.summary.out))}")


def print_trained(trained: Trained) -> None:
    print_rows(trained.ranking.drop_columns("weights"), "table")
    if trained.beats_baseline is None:
        cause = "there were no earlier weights" if trained.validation_groups else "no group was set aside for it"
        print(f"\nNot compared with a baseline, as {cause}.")
    else:
        verdict = "Better than" if trained.beats_baseline else "NO BETTER than"
        print(f"\n{verdict} the baseline on {_printable(', '.join(trained.validation_groups))}.")
    if trained.baseline_saw:
        print(_printable(f"The baseline was trained on {', '.join(trained.baseline_saw)}, which flatters it."))
    for cause, count in Counter(trained.failures).items():
        print(_printable(f"Failed trials ({count}): {cause}"))
    print(f"Ranking: {trained.ranking_file}")
    print(f"Weights: {trained.weights}{f', registered as {trained.uri}' if trained.uri else ''}")
    print(f"Use them with: {trained.command}")
