"""A finished run becomes a checked bundle."""

from dataclasses import asdict
from pathlib import Path

from export.graphs.compact import compact_graph
from export.graphs.deepmoji import deepmoji_graph
from export.graphs.ensemble import ensemble_graph
from export.graphs.traced import traced_graph
from export.parity import FLOAT32, INT8, Gap, check_parity
from modeling.model import Model
from modeling.nets.compact import Compact
from modeling.nets.deepmoji import DeepMoji
from modeling.nets.ensemble import Ensemble
from modeling.runs import Run
from pipelines.errors import TweetsiftError
from pipelines.inference.bundle import FILES, Bundle, bundle_files, parse_bundle
from pipelines.inference.scorer import Scorer
from pipelines.text.ragged import Ragged


def export_run(run: Run, output: Path) -> tuple[Bundle, Gap]:
    """Writes nothing unless the bundle agrees with PyTorch."""
    if not run.finished:
        raise TweetsiftError(f"{run.folder} is unfinished. Run its training command again to finish it.")
    if output.exists() and any(
        path.stem not in {Path(name).stem for name in FILES} for path in output.iterdir()
    ):
        raise TweetsiftError(f"{output} holds files that are not a bundle's. Choose another --output.")
    model, sample = Model.load(run.folder), run.sample()
    graph, allowed = _graph(model, sample)
    description = {
        "net": model.kind,
        "takes_padding": isinstance(model.net, DeepMoji),
        "tasks": [asdict(task) for task in model.tasks],
        "text": asdict(model.preprocessor.settings),
        "data": run.record["data"],
        "scores": run.record["scores"],
    }
    files = bundle_files(description, graph, model.preprocessor.vocabulary)
    bundle = parse_bundle(files, str(output))
    gap = check_parity(model, Scorer(bundle), sample, allowed)
    write_bundle(files, output)
    return bundle, gap


def write_bundle(files: dict[str, bytes], folder: Path) -> None:
    """An older bundle there stays whole until every new file is on disk."""
    folder.mkdir(parents=True, exist_ok=True)
    partial = {name: (folder / name).with_suffix(".partial") for name in files}
    for name, content in files.items():
        partial[name].write_bytes(content)
    for name in files:
        partial[name].replace(folder / name)


def _graph(model: Model, sample: Ragged) -> tuple[bytes, Gap]:
    match model.net:
        case Compact():
            return compact_graph(model.net, sample), INT8
        case DeepMoji():
            return deepmoji_graph(model.net), INT8
        case Ensemble():
            return ensemble_graph(model.net, sample), INT8
        case _:
            return traced_graph(model.net), FLOAT32
