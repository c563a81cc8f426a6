import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="checkpoint or its folder")
    parser.add_argument(
        "--out", required=True, metavar="DIR", help="gets model.npz, source.yml and target.yml"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from fairseq_plugins.models.marian import export_model

    export_model(args.model, args.out)
