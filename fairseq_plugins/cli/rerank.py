import argparse
import logging
from collections.abc import Iterator

from fairseq_plugins.cli import nbest_options
from fairseq_plugins.cli.actions import Actions
from fairseq_plugins.cli.given import given, refuse_given
from fairseq_plugins.cli.scorer_options import (
    SCORER_HELP,
    SCORER_OPTIONS,
    add_scorer_options,
    load_scorers,
    sources_for,
)
from fairseq_plugins.evaluation.metrics import make_metric
from fairseq_plugins.reranking import features
from fairseq_plugins.reranking.named_tuning import decoder_weights, tune_command, tune_nbest
from fairseq_plugins.reranking.nbest import Hypothesis, read_nbest
from fairseq_plugins.reranking.rerank import oracle, rerank
from fairseq_plugins.reranking.tuning import DEFAULT_ROUNDS, DEFAULT_TUNER, TUNERS, make_tuner
from fairseq_plugins.reranking.weights import Weights
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import check_outputs
from fairseq_plugins.text.lines import STDIN, check_stdin_once, print_lines, read_parallel

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = Actions(parser)
    parsers = []
    for name, handler, summary in (
        ("tune", _tune, "fit a weight to each feature"),
        ("run", _run, "print each sentence's best hypothesis under the weights"),
        ("oracle", _oracle, "print each sentence's best hypothesis by the references"),
        ("add-feature", _add_feature, "print the lists with one more feature"),
        ("flatten", _flatten, "print one line per entry, for an outside scorer"),
    ):
        action = actions.add(name, handler, summary)
        nbest_options.add_lists(action)
        parsers.append(action)
    tune, run, best, add, flatten = parsers

    for action in (tune, best):
        nbest_options.add_references(action)
        action.add_argument(
            "--metric", default="bleu", help="a metric or a sum such as 8*bleu-ter (default: bleu)"
        )
    tune.add_argument("--out", required=True, metavar="WEIGHTS")
    tune.add_argument(
        "--init", metavar="WEIGHTS", help="where to start (default: recovered from NBEST's totals)"
    )
    tune.add_argument("--tuner", choices=TUNERS, default=DEFAULT_TUNER, help="default: %(default)s")
    tune.add_argument("--restarts", type=_count, metavar="N", help="for mert (default: 10)")
    tune.add_argument("--epochs", type=_count, metavar="N", help="for mira (default: 60)")
    tune.add_argument("--seed", type=_count, metavar="N", help="for mert and mira (default: 1)")
    tune.add_argument("--pull", type=float, help="for expected: towards the start (default: 1)")
    tune.add_argument(
        "--decoder",
        metavar="COMMAND",
        help="decode again each round with this shell command, which prints n-best lists; "
        "{weights} or {moses_weights} in it stands for the current weights",
    )
    tune.add_argument(
        "--rounds", type=_count, metavar="N", help=f"for --decoder (default: {DEFAULT_ROUNDS})"
    )

    run.add_argument("--weights", required=True)
    nbest_options.add_nbest(run)

    add.add_argument("--name", required=True, help="of the new feature")
    source = add.add_mutually_exclusive_group(required=True)
    source.add_argument("--scores", metavar="FILE", help="one score per entry, such as COMET's")
    source.add_argument("--scorer", metavar="MODEL", help=SCORER_HELP)
    source.add_argument("--lm", help="log10 probability under this ARPA or kenlm model")
    source.add_argument("--built-in", choices=features.BUILT_IN, help="length, or the total score")
    add.add_argument("--source", metavar="FILE", help="the raw source, if the scorer reads it")
    add.add_argument("--lang", help="of the lists; an n-gram model's text is tokenised for it")
    add_scorer_options(add)
    nbest_options.add_format(add)

    flatten.add_argument(
        "--repeat", metavar="FILE", help="print each entry's line of FILE instead of its text"
    )


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, not {text!r}")
    return int(text)


def _refuse_alone(args: argparse.Namespace, option: str, needed: str) -> None:
    if getattr(args, option) is not None and getattr(args, needed) is None:
        raise InputError(f"--{option} needs --{needed}")


def _tune(args: argparse.Namespace) -> None:
    _refuse_alone(args, "rounds", "decoder")
    lists = None if args.decoder and args.init else args.lists
    check_outputs([lists, *args.ref], [args.out])  # --init may be tuned in place.
    tuner = make_tuner(args.tuner, **given(args, ("restarts", "epochs", "seed", "pull")))
    metric, references = make_metric(args.metric), list(read_parallel(*args.ref))
    start = Weights.load(args.init) if args.init else None
    if args.decoder is None:
        weights = tune_nbest(list(read_nbest(args.lists)), references, metric, tuner, start)
    elif (start is None) == (args.lists == STDIN):
        raise InputError("--decoder starts from either --init or an NBEST file; give one of them")
    else:
        start = start or decoder_weights(list(read_nbest(args.lists)))
        rounds = DEFAULT_ROUNDS if args.rounds is None else args.rounds
        weights = tune_command(args.decoder, references, metric, tuner, start, rounds)
    weights.save(args.out)


def _run(args: argparse.Namespace) -> None:
    nbest_options.check_nbest(args)
    check_stdin_once(args.lists, args.weights)
    nbest_options.print_best(args, rerank(read_nbest(args.lists), Weights.load(args.weights)))


def _oracle(args: argparse.Namespace) -> None:
    check_stdin_once(args.lists, *args.ref)
    metric = make_metric(args.metric)
    best = oracle(list(read_nbest(args.lists)), list(read_parallel(*args.ref)), metric)
    print_lines(hypothesis.text for hypothesis in best.choices)
    logger.info(
        "%s of the first entries %.2f, oracle %.2f", metric.name, best.first_score, best.score
    )


def _add_feature(args: argparse.Namespace) -> None:
    if args.scorer is None:
        refuse_given(args, ["source", *SCORER_OPTIONS], "needs --scorer")
        if args.lm is None:
            refuse_given(args, ["lang"], "needs --lm or --scorer")
    check_stdin_once(args.lists, args.scores, args.source)
    lists = read_nbest(args.lists)
    if args.built_in:
        lists = features.add_feature(lists, args.name, features.BUILT_IN[args.built_in])
    elif args.scores is not None:
        lists = features.add_scores(lists, args.name, args.scores)
    else:
        lists = _rescored(lists, args)
    nbest_options.print_lists(args, lists)


def _rescored(
    lists: Iterator[list[Hypothesis]], args: argparse.Namespace
) -> Iterator[list[Hypothesis]]:
    from fairseq_plugins.generators.rescoring import rescore
    from fairseq_plugins.generators.scorers.registry import NGRAM, kind_of

    is_lm = args.lm is not None
    spec = args.lm if is_lm else args.scorer
    if is_lm and kind_of(spec) is not NGRAM:
        raise InputError(f"--lm is for an n-gram model; give {spec} as --scorer")
    [scorer] = load_scorers(args, [spec], args.lang)
    return rescore(lists, scorer, args.name, sources_for(scorer, args, spec), log10=is_lm)


def _flatten(args: argparse.Namespace) -> None:
    check_stdin_once(args.lists, args.repeat)
    print_lines(features.flatten(read_nbest(args.lists), args.repeat))
