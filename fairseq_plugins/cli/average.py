import argparse

from fairseq_plugins.text.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "models", nargs="+", metavar="MODEL", help="checkpoints; or a folder, with --best or --last"
    )
    add("--out", required=True, metavar="FILE", help="checkpoint to write")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--best", type=int, metavar="K", help="the folder's K best by their dev score")
    add("--last", type=int, metavar="K", help="the folder's K latest")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if (args.best is None and args.last is None) == (len(args.models) == 1):
        raise InputError("give several checkpoints, or one folder with --best or --last")
    from fairseq_plugins.models.averaging import average, best_checkpoints, last_checkpoints

    models = args.models
    if args.best is not None:
        models = best_checkpoints(models[0], args.best)
    elif args.last is not None:
        models = last_checkpoints(models[0], args.last)
    average(models, args.out)
