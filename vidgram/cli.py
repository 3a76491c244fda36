"""The `vidgram` command. Each subcommand imports what it needs, so that `--help` answers at once."""

import argparse
import json
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import vidgram
from vidgram.errors import InputError
from vidgram.logs import logged

log = logging.getLogger(__name__)


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        with logged():
            # argparse would take Snakemake's options for its own.
            if arguments and arguments[0] == "run":
                return _run(arguments[1:])
            options = _parser().parse_args(arguments)
            options.command(options)
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Without this, Python complains again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="vidgram", description=vidgram.__doc__)
    parser.add_argument("--version", action="version", version=f"vidgram {vidgram.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("run", help="run the workflow in this folder, with any Snakemake arguments")

    def command(name: str, function: Any, summary: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        subparser.set_defaults(command=function)
        return subparser

    harvest = command("harvest", _harvest, "turn subtitles and transcripts into timed sentences")
    harvest.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="files, folders or archives")
    harvest.add_argument("-o", "--output", required=True, type=Path, metavar="FILE.jsonl")
    harvest.add_argument("--punctuator", metavar="MODEL", help="a Hugging Face token classifier, by name or folder")
    harvest.add_argument("--report", type=Path, metavar="FILE.json", help="also save what was kept and dropped")

    train = command("train", _train, "train C-PCFG, at the paper's size unless told otherwise")
    train.add_argument("sentences", type=Path, metavar="SENTENCES", help="harvested sentences, or one a line")
    train.add_argument("-o", "--output", required=True, type=Path, metavar="DIR")
    train.add_argument("--seed", type=int, default=1110, metavar="N", help="default: 1110")
    train.add_argument("--recipe", choices=["released", "paper"], help="default: released")
    train.add_argument("--epochs", type=int, metavar="N", help="default: 1")
    train.add_argument("--checkpoint-every", type=int, metavar="STEPS", help="default: 1000")

    parse = command("parse", _parse, "write one bracketed tree for each sentence")
    parse.add_argument("model", metavar="MODEL", help="a trained grammar's folder, or right, left or random")
    source = parse.add_mutually_exclusive_group()
    source.add_argument("file", nargs="?", type=Path, metavar="FILE", help="one sentence a line; default: stdin")
    source.add_argument("--trees", type=Path, metavar="FILE", help="parse the words of these trees as they stand")
    parse.add_argument("--decoder", choices=["viterbi", "minimum-risk"], default="viterbi", help="default: viterbi")
    parse.add_argument("--seed", type=int, default=0, metavar="N", help="of the random baseline; default: 0")

    score = command("score", _score, "compare trees with reference trees")
    score.add_argument("reference", type=Path, metavar="REFERENCE")
    score.add_argument("predicted", type=Path, metavar="PREDICTED")
    score.add_argument("--convention", choices=["ptc-pcfg", "kim"], default="ptc-pcfg", help="default: ptc-pcfg")
    score.add_argument("--json", action="store_true", help="print every score and count as JSON")

    doctor = command("doctor", _doctor, "say which inputs, weights and programs a study lacks, and the disk it needs")
    doctor.add_argument("--configfile", nargs="+", action="extend", default=[], type=Path, metavar="FILE")
    doctor.add_argument("--config", dest="set", nargs="+", action="extend", default=[], metavar="KEY=VALUE")

    for subparser, example in ((harvest, "max_words=30"), (train, "grammar.nonterminals=20")):
        subparser.add_argument("--language", default="en", metavar="CODE", help="default: en")
        subparser.add_argument(
            "--set", action="append", default=[], metavar="KEY=VALUE", help=f"any other setting, such as {example}"
        )
    for subparser in (train, parse):
        subparser.add_argument("--tokenized", action="store_true", help="only split lines at spaces")
        subparser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
        subparser.add_argument("--precision", choices=["auto", "float32", "bfloat16"], default="auto")
    return parser


def _settings(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The named options that were given."""
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _assignments(options: argparse.Namespace) -> list[dict[str, Any]]:
    """Each `--set a.b=1` as {"a": {"b": 1}}."""
    import yaml

    layers = []
    for assignment in options.set:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"A setting is written KEY=VALUE, not {assignment!r}.")
        try:
            value = yaml.safe_load(text)
        except yaml.YAMLError:
            raise InputError(f"Cannot read the value of {key}: {text!r}.") from None
        for part in reversed(key.split(".")):
            value = {part: value}
        layers.append(value)
    return layers


def _workflow() -> Path:
    """The folder of the Snakefile: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent
    return package / "workflow" if (package / "workflow").is_dir() else package.parent


def _run(arguments: Sequence[str]) -> None:
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(_workflow() / "Snakefile")]
    os.execv(sys.executable, [*command, *_free_targets(arguments)])


def _free_targets(arguments: Sequence[str]) -> list[str]:
    """Snakemake takes a target after `--configfile F` or `--config K=V` for one more value. Move it behind `--`."""
    kept: list[str] = []
    targets: list[str] = []
    option = ""
    for index, word in enumerate(arguments):
        if word == "--":
            return [*kept, word, *targets, *arguments[index + 1 :]]
        is_value = "=" in word or word.lower().endswith((".yaml", ".yml", ".json")) or kept[-1:] == [option]
        if word.startswith("-"):
            option = word
        elif option in ("--configfile", "--configfiles", "--config", "-C") and not is_value:
            targets.append(word)
            continue
        kept.append(word)
    return [*kept, "--", *targets] if targets else kept


def _doctor(options: argparse.Namespace) -> None:
    from vidgram.settings import overlay
    from vidgram.study.config import read_config
    from vidgram.study.doctor import examine
    from vidgram.study.plan import Study

    layers = map(read_config, [_workflow() / "config.yaml", *options.configfile])
    findings = examine(Study(overlay(*layers, *_assignments(options))))
    for state, subject, detail in findings:
        print(f"{state:9}{subject}" + (f": {detail}" if detail else ""))
    if missing := [finding.subject for finding in findings if finding.state == "MISSING"]:
        raise InputError(f"The study cannot run until this is seen to: {', '.join(missing)}.")


def _harvest(options: argparse.Namespace) -> None:
    from vidgram.corpus.harvest import harvest
    from vidgram.corpus.settings import HarvestSettings
    from vidgram.settings import overlay

    settings = HarvestSettings.check(overlay(_settings(options, "language"), *_assignments(options)))
    if options.report and options.report.resolve() in {path.resolve() for path in (*options.paths, options.output)}:
        raise InputError(f"The report {options.report} is the output or one of the inputs. Name a new file.")
    report = harvest(options.paths, options.output, settings, punctuator=options.punctuator)
    if not report.kept["sentences"]:
        log.warning("No sentence was kept, so %s is empty.", options.output)
    if options.report:
        report.write(options.report)
    log.info("%s", report.summary())


def _train(options: argparse.Namespace) -> None:
    from vidgram.corpus.dataset import Dataset, build_dataset
    from vidgram.corpus.text import read_text
    from vidgram.settings import overlay
    from vidgram.training.settings import ComputeSettings, TrainingSettings

    settings = TrainingSettings.check(overlay(_settings(options, "recipe", "epochs"), *_assignments(options)))
    compute = ComputeSettings.check(_settings(options, "device", "precision", "checkpoint_every"))
    if not 0 <= options.seed < 2**63:
        raise InputError(f"--seed must be from 0 to 2^63 - 1, not {options.seed}.")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "dataset")
        build_dataset(read_text(options.sentences, options.language, tokenized=options.tokenized), folder)
        from vidgram.training.run import train

        train(Dataset(folder), options.output, settings, compute, seed=options.seed, language=options.language)
    log.info("Saved the grammar in %s", options.output)


def _parse(options: argparse.Namespace) -> None:
    from vidgram.baselines import BASELINES, baseline_trees
    from vidgram.corpus.text import read_text
    from vidgram.trees import read_trees

    parser = None
    if options.model not in BASELINES:
        if not Path(options.model).is_dir():
            raise InputError(f"{options.model} is neither a grammar's folder nor one of {', '.join(BASELINES)}.")
        parser = vidgram.load(options.model, device=options.device, precision=options.precision)
    if options.trees:
        sentences = [tree.words for tree in read_trees(options.trees)]
    else:
        path = Path("/dev/stdin") if options.file in (None, Path("-")) else options.file
        lines = read_text(path, parser.language if parser else "en", tokenized=options.tokenized)
        sentences = [sentence.words for sentence in lines]
    for number, words in enumerate(sentences, 1):
        if not words:
            log.warning("Line %d has no words, and gets an empty tree.", number)
    trees = (
        parser.parse(sentences, options.decoder) if parser else baseline_trees(options.model, sentences, options.seed)
    )
    sys.stdout.writelines(tree.brackets() + "\n" for tree in trees)


def _score(options: argparse.Namespace) -> None:
    from vidgram.scoring import score
    from vidgram.trees import read_trees

    scores = score(read_trees(options.reference), read_trees(options.predicted), options.convention)
    if options.json:
        print(json.dumps(scores.as_dict(), indent=1))
        return
    print(f"C-F1 {scores.c_f1:.2f}\nS-F1 {scores.s_f1:.2f}")
    for label, recall in scores.recall.items():
        if recall is not None:
            print(f"{label} recall {recall:.2f}")
    print(f"{scores.scored:,} sentences scored and {scores.skipped:,} skipped, by the {scores.convention} convention")
