"""The dimensions of a run's table. It holds no cell value, so a result can be shared."""

from typing import Any, NamedTuple

from distbn.model.dataset import CategoricalColumn, Dataset


class TableShape(NamedTuple):
    """`labels` maps each column to its label count, or to None if it is continuous."""

    rows: int
    labels: dict[str, int | None]

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> TableShape:
        label_counts = {
            column.name: len(column.labels) if isinstance(column, CategoricalColumn) else None
            for column in dataset.columns
        }
        return cls(dataset.row_count, label_counts)

    def to_json(self) -> dict[str, Any]:
        return {"rows": self.rows, "labels": self.labels}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> TableShape:
        label_counts = {
            name: None if count is None else int(count) for name, count in stored["labels"].items()
        }
        return cls(rows=int(stored["rows"]), labels=label_counts)
