import argparse
import logging
from collections.abc import Iterable
from pathlib import Path

from fairseq_plugins.cli import nbest_options
from fairseq_plugins.cli.actions import Actions
from fairseq_plugins.cli.given import given, refuse_given
from fairseq_plugins.cli.scorer_options import SCORER_HELP, add_scorer_options, load_scorers
from fairseq_plugins.combination.combine import (
    Combiner,
    tune_combination,
    tune_to_scores,
    with_combination,
)
from fairseq_plugins.combination.consensus import DEFAULT_METRIC, select_by_consensus
from fairseq_plugins.combination.explanation import explanation_paths, write_explanation
from fairseq_plugins.combination.method import (
    DEFAULT_METHOD,
    METHODS,
    SCORES_METHOD,
    SPLICES,
    load_method,
)
from fairseq_plugins.combination.pool import Pool, read_tuning_pool
from fairseq_plugins.evaluation.human import read_line_scores
from fairseq_plugins.evaluation.metrics import make_metric
from fairseq_plugins.reranking.nbest import Hypothesis, read_nbest
from fairseq_plugins.reranking.tuning import TUNERS
from fairseq_plugins.reranking.weights import Weights
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import check_outputs
from fairseq_plugins.text.lines import display_name, print_lines

logger = logging.getLogger(__name__)

METHOD_OPTIONS = ("splice", "metric", "beam", "radius", "lm")
UNTUNED_NOTE = (
    "Combining untuned, which may lose to a system that is well ahead of the rest. "
    "`morphmt combine tune` on a few hundred sentences with references learns which systems to "
    "trust, the right length and the quotation marks."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = Actions(parser)
    command = actions.add(
        "tune", tune, "fit a method's weights on outputs with references or scores"
    )
    _add_pool_arguments(command)
    _add_method_arguments(command)
    goal = command.add_mutually_exclusive_group(required=True)
    nbest_options.add_references(goal, required=False)
    goal.add_argument(
        "--scores",
        metavar="FILE",
        help="fit the choice among whole lines to these scores, human or from comet-score",
    )
    command.add_argument("--out", required=True, metavar="WEIGHTS", help="the JSON file to write")
    command.add_argument("--objective", help="a metric or a sum, such as 8*bleu-ter")
    command.add_argument("--tuner", choices=TUNERS)
    command.add_argument("--rounds", type=int, help="the most rounds of searching and tuning")

    command = actions.add("run", run, "write the combined translation")
    _add_pool_arguments(command)
    _add_method_arguments(command)
    _add_weights_arguments(command)
    nbest_options.add_nbest(command)
    command.add_argument(
        "--explain",
        metavar="PAGE",
        help="write a page that shows who wrote each part, and the same as JSON beside it",
    )
    command.add_argument(
        "--add-combination",
        nargs="?",
        const="",
        metavar="WEIGHTS",
        help="first combine the systems, under WEIGHTS or untuned, and add that as the last system",
    )

    command = actions.add("select", select, "choose from each n-best list by consensus")
    nbest_options.add_lists(command)
    command.add_argument("--metric", default=DEFAULT_METRIC, help="(default: %(default)s)")
    command.add_argument(
        "--scale",
        type=float,
        default=0.0,
        help="entries vote with weight softmax(SCALE * score) (default: 0, equal weights)",
    )
    nbest_options.add_nbest(command)

    command = actions.add("draw", draw, "draw one sentence's confusion network")
    _add_pool_arguments(command)
    _add_weights_arguments(command)
    command.add_argument("--line", type=int, required=True, help="its number, from 1")


def _add_pool_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("systems", nargs="+", metavar="SYS", help="a system's raw output")
    parser.add_argument("--lang", required=True, help="language code, such as cs, lv or fi")
    parser.add_argument(
        "--names",
        type=lambda names: [name.strip() for name in names.split(",")],
        metavar="A,B,...",
        help="the systems' names (default: what sets each path apart from the others)",
    )


def _add_method_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--method", choices=METHODS, help=f"(default: that of the weights, or {DEFAULT_METHOD})"
    )
    parser.add_argument(
        "--splice",
        choices=SPLICES,
        help="the least that is taken from one system (default: clause; with --scorer, word)",
    )
    parser.add_argument(
        "--source", metavar="FILE", help="tells what must be copied, and how long a line should be"
    )
    parser.add_argument(
        "--scorer",
        action="append",
        default=[],
        metavar="MODEL",
        help=f"checks the splices: {SCORER_HELP}; may repeat",
    )
    parser.add_argument(
        "--quotes",
        metavar="MARKS",
        help="opening and closing quotation mark, or keep (default: the references' or systems')",
    )
    parser.add_argument("--metric", help=f"consensus: the similarity (default: {DEFAULT_METRIC})")
    parser.add_argument("--beam", type=int, help="confusion, memt: hypotheses kept at each step")
    parser.add_argument("--radius", type=int, help="memt: how far a system may lag, in words")
    parser.add_argument(
        "--lm", type=lambda path: str(Path(path).absolute()), help="memt: an ARPA language model"
    )
    add_scorer_options(parser)


def _add_weights_arguments(parser: argparse.ArgumentParser) -> None:
    def numbers(text: str) -> list[float]:
        return [float(number) for number in text.split(",")]

    group = parser.add_mutually_exclusive_group()
    group.add_argument("--weights", help="the file that `combine tune` wrote")
    group.add_argument(
        "--system-weights",
        type=numbers,
        metavar="2,1,...",
        help="without tuning: how much each system's vote counts",
    )


def tune(args: argparse.Namespace) -> None:
    references = args.ref or []
    check_outputs([*args.systems, *references, args.scores, *_other_inputs(args)], [args.out])
    pool, lines = read_tuning_pool(args.systems, references, args.lang, args.names, args.source)
    options = given(args, METHOD_OPTIONS)
    if args.scores:
        refuse_given(args, ("quotes", "objective", "tuner", "rounds"), "does not go with --scores")
        if args.method not in (None, SCORES_METHOD):
            raise InputError(f"--scores fits the method {SCORES_METHOD}, not {args.method}")
        scores = read_line_scores(args.scores, pool.systems, len(pool.lines), args.systems)
        weights = tune_to_scores(pool, scores, options, load_scorers(args, args.scorer, args.lang))
    else:
        weights = tune_combination(
            pool,
            lines,
            args.method or DEFAULT_METHOD,
            options,
            scorers=load_scorers(args, args.scorer, args.lang),
            **given(args, ("quotes", "objective", "tuner", "rounds")),
        )
    weights.save(args.out)


def run(args: argparse.Namespace) -> None:
    nbest_options.check_nbest(args)
    pages = explanation_paths(args.explain) if args.explain else ()
    check_outputs([*args.systems, args.weights, args.add_combination, *_other_inputs(args)], pages)
    pool = Pool.read(args.systems, args.lang, args.names, args.source)
    weights = Weights.load(args.weights) if args.weights else None
    scorers = load_scorers(args, args.scorer, args.lang)
    if args.add_combination is not None:
        first = Weights.load(args.add_combination) if args.add_combination else None
        pool = with_combination(pool, first, scorers)
        # They may be meant for the first combination alone.
        method = weights.settings.get("method") if weights else args.method
        scorers = scorers if load_method(str(method or DEFAULT_METHOD)).takes_scorers else []
    combiner = Combiner.make(
        pool,
        weights,
        args.method,
        given(args, METHOD_OPTIONS),
        args.quotes,
        args.system_weights,
        scorers,
    )
    if weights is None:
        logger.info(UNTUNED_NOTE)
    lists: Iterable[list[Hypothesis]] = combiner.nbest(args.nbest or 1)
    if args.explain:
        lists = list(lists)
        write_explanation(args.explain, combiner.pool, [entries[0].text for entries in lists])
    nbest_options.print_best(args, lists)


def _other_inputs(args: argparse.Namespace) -> list[str | None]:
    return [args.source, args.lm, *args.scorer]


def select(args: argparse.Namespace) -> None:
    nbest_options.check_nbest(args)
    lists, metric = read_nbest(args.lists), make_metric(args.metric)
    ranked = select_by_consensus(lists, metric, args.scale, display_name(args.lists))
    nbest_options.print_best(args, ranked)


def draw(args: argparse.Namespace) -> None:
    pool = Pool.read(args.systems, args.lang, args.names)
    weights = Weights.load(args.weights) if args.weights else None
    combiner = Combiner.make(pool, weights, "confusion", system_weights=args.system_weights)
    print_lines([combiner.draw(args.line)])
