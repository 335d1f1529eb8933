"""The data that a task's name and flags stand for."""

from typing import TYPE_CHECKING

from modeling.datasets import crisislex, public
from modeling.datasets.dataset import Dataset
from modeling.datasets.emoji_labels import from_emoji
from modeling.datasets.files import DataFolder
from modeling.datasets.own import own_dataset, read_labelled, read_own
from pipelines.errors import UsageError

if TYPE_CHECKING:
    from modeling.options import TrainOptions

PUBLIC = public.BY_TASK | {"category": crisislex.categories}


def public_dataset(task: str, data: DataFolder) -> Dataset:
    if task not in PUBLIC:
        raise UsageError(
            f"there is no public data for {task}. Give your own with --input FILE --label_column C, "
            f"or choose from: {', '.join(PUBLIC)}."
        )
    return PUBLIC[task](data)


def load_datasets(options: "TrainOptions") -> list[Dataset]:
    if not options.input:
        return [public_dataset(task, DataFolder(options.data_dir)) for task in options.task]
    if not options.label_column:
        return [from_emoji(read_own(options.input, options.read).text, options.emoji_count)]
    rows = read_labelled(options.input, options.label_column, options.read)
    return [own_dataset(options.task[0], rows, options.seed)]
