"""The command line. Each command imports its twin only when it runs, so that --help is instant."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import shotbook
from shotbook import ShotbookError

SUPPRESS = argparse.SUPPRESS


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    try:
        return options.pop("run")(**options) or 0
    except ShotbookError as error:
        print(f"shotbook: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("shotbook: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # As under `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="shotbook", description="Sports video in, Parquet tables out.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Callable[..., int | None], about: str) -> Callable[..., Any]:
        # An option that is not given is not passed on, so its default stands once, in the Python twin.
        name = run.__name__.lstrip("_")
        subparser = commands.add_parser(name, help=about, description=about, argument_default=SUPPRESS)
        subparser.set_defaults(run=run)
        return subparser.add_argument

    many: dict[str, Any] = {"nargs": "+", "action": "extend"}
    data = many | {"required": True, "metavar": "DIR", "help": "folders to search for labelled sets"}
    out: dict[str, Any] = {"required": True, "metavar": "DIR", "help": "where the results go"}
    results: dict[str, Any] = {"metavar": "DIR", "help": "the --out of analyze"}
    overwrite: dict[str, Any] = {"action": "store_true", "help": "replace files that are there"}
    weights = many | {
        "metavar": "PATH",
        "help": "weights files, folders of them, or models:/ URIs, in place of the shipped ones",
    }
    heads = many | {
        "metavar": "NAME",
        "help": "optional heads: sequence, swing, feet, lines, ttstroke, routine, or none",
    }
    cpus: dict[str, Any] = {
        "type": int,
        "metavar": "N",
        "help": "default: all that the machine or the cluster has or can start",
    }

    add = command(_demo, "Render a short match, analyse it, and write an overlay video.")
    add("--out", metavar="DIR", help="where the results go (default: shotbook-demo)")

    add = command(_analyze, "Turn videos into tables of rallies, shots, players and ball positions.")
    add("inputs", nargs="+", metavar="INPUT", help="videos, pictures, or folders of them, on a disk or as s3:// URIs")
    add("--out", **out)
    add("--sport", help="badminton (the default), table-tennis, cricket, diving or football")
    add("--weights", **weights)
    add("--heads", **heads)
    add(
        "--corners",
        metavar='"X,Y X,Y X,Y X,Y"',
        help="the court's or table's far left, far right, near left and near right corners, if not found; or auto",
    )
    add("--matches", metavar="SHEET", help="badminton: a CSV or XLSX file of names and match details, or none")
    add(
        "--announced", metavar="DIVES", help='diving: the dives in order, as "407C 5253B:3.2"; a sheet of them; or none'
    )
    add("--segment-seconds", type=float, metavar="N", help="the length of one piece of work (default: 12)")
    add("--cpus", **cpus)
    add("--gpus", **cpus)
    add("--wait-minutes", type=float, metavar="N", help="how long a cluster may give no worker (default: 20)")

    add = command(_query, "Run SQL on the tables.")
    add("results", **results)
    add("sql", metavar="SQL")
    add("--format", choices=["table", "csv", "json"], default="table")

    add = command(_view, "Watch, filter and correct the results in a local web page.")
    add("results", **results)
    add("--port", type=int, metavar="N", help="default: 8765, or any free one if that is taken")

    add = command(_report, "Write a page about one badminton player, with clips, that opens with no server.")
    add("results", **results)
    add("--player", required=True, metavar="NAME")
    add("--to", required=True, metavar="FOLDER")
    add("--where", metavar="SQL", help="a condition on the rallies table")
    add("--overwrite", **overwrite)

    add = command(_export, "Write rows as video, as a spreadsheet, or in another tool's format.")
    add("results", **results)
    formats = "csv, xlsx, clips, reel, overlay, sportscode, mot, tracknet, shuttleset, coachai or mediaeval"
    add("--format", required=True, metavar="NAME", help=formats)
    add("--to", required=True, metavar="PATH")
    add("--where", metavar="SQL", help="a condition on the table")
    add("--table", metavar="NAME", help="default: the format's own, or the first of shots, dives and people with rows")
    add("--overwrite", **overwrite)

    def learning(run: Callable[..., int | None], about: str, workers: str) -> Callable[..., Any]:
        add = command(run, about)
        add("model", metavar="MODEL", help="one of those that `shotbook models` lists")
        add("--data", **data)
        add("--out", **out)
        add("--max-minutes", type=float, metavar="N", help="end in this time, with the best weights so far")
        add("--steps", type=int, metavar="N", help="of a full training (default: the model's own)")
        add(
            "--validate-on",
            **many,
            metavar="GROUP",
            help="venues or sets to compare weights on, or none (default: chosen)",
        )
        add("--hold-out", **many, metavar="GROUP", help="venues or sets to leave untouched")
        add("--scratch", action="store_true", help="start anew, not from trained weights")
        add("--weights", **weights)
        add("--seed", type=int, metavar="N")
        add("--workers", type=int, metavar="N", help=workers)
        add("--cpus", **cpus)
        add("--gpus", **cpus)
        return add

    add = learning(_train, "Train one model.", "data-parallel workers (default: one for each GPU, or else each node)")
    add("--set", **many, dest="settings", type=_setting, metavar="NAME=VALUE", help="such as learning_rate=1e-3")

    add = learning(_tune, "Search for one model's best settings.", "trials at once (default: a third of them)")
    add("--trials", type=int, metavar="N", help="default: 12")
    add("--space", metavar="FILE", help="YAML that overrides the model's search space")

    add = command(_evaluate, "Score a model, or a sport's whole analysis, on labelled data.")
    add("target", metavar="MODEL|SPORT")
    add("--data", **data)
    add("--groups", **many, metavar="GROUP", help="score only these venues or sets")
    add("--weights", **weights)
    add("--heads", **heads)
    add("--out", metavar="DIR", help="where confusion matrices go, as CSV and PNG")

    add = command(_models, "List the shipped models.")
    add("--download", action="store_true", help="fetch every hub model, ahead of an offline run")

    add = command(_label, "Model-label people, rackets and poses in footage, for training.")
    add("--data", **data | {"help": "videos, pictures, or folders of them"})
    add("--out", **out)
    add("--blazepose", required=True, metavar="FILE", help="pose_landmark_full.tflite")
    add("--pictures", type=int, metavar="N", help="how many frames get boxes (default: 100)")

    add = command(_simulate, "Render badminton clips with known truth, for training and tests.")
    add("--out", **out)
    add("--clips", type=int, metavar="N", help="default: 12")
    add("--rallies", type=int, metavar="N", help="in each clip (default: 1)")
    add("--seed", type=int, metavar="N")
    return parser


def _setting(text: str) -> tuple[str, Any]:
    import yaml

    name, value = text.split("=", 1)
    try:
        return name, yaml.safe_load(value)
    except yaml.YAMLError as error:
        raise ValueError from error


def _demo(**options: Any) -> int:
    from shotbook.jobs.display import print_demo

    result = shotbook.demo(**options, progress=True)
    print_demo(result)
    return result.summary.exit_code


def _analyze(**options: Any) -> int:
    from shotbook.jobs.display import print_summary

    summary = shotbook.analyze(**options, progress=True)
    print_summary(summary)
    return summary.exit_code


def _query(results: str, sql: str, format: str) -> None:
    from shotbook.jobs.display import print_rows

    print_rows(shotbook.query(results, sql), format)


def _export(**options: Any) -> None:
    print(f"{shotbook.export(**options)} rows written to {options['to']}")


def _view(**options: Any) -> None:
    shotbook.view(**options)


def _report(**options: Any) -> None:
    print(f"Report: {shotbook.report(**options)}")


def _train(settings: Sequence[tuple[str, Any]] = (), **options: Any) -> None:
    from shotbook.jobs.display import print_trained

    print_trained(shotbook.train(**options, settings=dict(settings), progress=True))


def _tune(**options: Any) -> None:
    from shotbook.jobs.display import print_trained

    print_trained(shotbook.sweep(**options, progress=True))


def _evaluate(**options: Any) -> None:
    from shotbook.jobs.display import print_rows

    print_rows(shotbook.evaluate(**options), "table")


def _models(**options: Any) -> None:
    from shotbook.jobs.display import print_rows

    print_rows(shotbook.list_models(**options), "table")


def _label(**options: Any) -> None:
    print(f"{shotbook.label(**options)} pictures model-labelled in {options['out']}")


def _simulate(**options: Any) -> None:
    print(f"Clips and their truth: {shotbook.simulate(**options)}")
