"""Writes the guides' two synthetic tables next to this file. No real person or cell is in them."""

import csv
from pathlib import Path

import numpy as np

OUTPUT_DIRECTORY = Path(__file__).parent


def generate_cohort(row_count: int = 1200) -> dict[str, list[object]]:
    """Patients, as a clinic's spreadsheet might list them."""
    rng = np.random.default_rng(1)
    sex = rng.choice(["F", "M"], row_count)
    ward = rng.integers(1, 4, row_count)
    smoker = rng.random(row_count) < np.where(sex == "M", 0.42, 0.18)
    diabetes = rng.random(row_count) < np.where(ward == 3, 0.55, 0.12)
    age = np.clip(rng.normal(56, 11, row_count), 25, 90).round()
    bmi = rng.normal(25.5 + 4 * diabetes, 3)
    systolic = rng.normal(62 + 0.55 * age + 1.3 * bmi + 9 * smoker, 8).round()
    readmitted = rng.random(row_count) < 0.06 + 0.27 * smoker + 0.33 * diabetes
    enrolled = np.datetime64("2021-01-04") + np.sort(rng.integers(0, 900, row_count))
    return {
        "patient_id": [f"P{number:05}" for number in rng.permutation(row_count * 9)[:row_count]],
        "enrolled": list(enrolled),
        "site": ["North"] * row_count,
        "ward": list(ward),
        "sex": list(sex),
        "age": list(age.astype(int)),
        "smoker": list(
            np.where(rng.random(row_count) < 0.03, "N/A", np.where(smoker, "yes", "no"))
        ),
        "diabetes": list(np.where(diabetes, "yes", "no")),
        "bmi": ["" if rng.random() < 0.04 else f"{value:.1f}" for value in bmi],
        "systolic": list(systolic.astype(int)),
        "readmitted": list(np.where(readmitted, "yes", "no")),
    }


def generate_signalling(rows_per_condition: int = 400) -> dict[str, list[object]]:
    """Levels in a cascade: untreated, with the relay blocked, and with two proteins blocked."""
    rng = np.random.default_rng(2)
    parents = {
        "receptor": [],
        "adaptor": ["receptor"],
        "relay": ["adaptor"],
        "kinase": ["relay"],
        "factor": ["kinase"],
        "scaffold": ["adaptor"],
    }
    blocked = np.repeat(["", "relay", "receptor;kinase"], rows_per_condition)
    row_count = len(blocked)
    levels: dict[str, np.ndarray] = {}
    for name, parent_names in parents.items():
        observed = sum(0.8 * levels[parent] for parent in parent_names) + rng.normal(
            1, 0.6, row_count
        )
        is_target = np.array([name in names.split(";") for names in blocked])
        levels[name] = np.where(is_target, rng.normal(0.3, 0.3, row_count), observed)
    table = {name: [f"{value:.3f}" for value in values] for name, values in levels.items()}
    return {**table, "blocked": list(blocked)}


if __name__ == "__main__":
    for name, columns in (("cohort", generate_cohort()), ("signalling", generate_signalling())):
        with (OUTPUT_DIRECTORY / f"{name}.csv").open("w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerows([columns, *zip(*columns.values(), strict=True)])
