"""Loads a table into a `Dataset`: read, infer types, handle missing cells, and encode."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from distbn.arrays import Bools, Floats
from distbn.errors import InputError
from distbn.formats.tables.binning import compute_cut_points, discretize_column
from distbn.formats.tables.cells import Cells, NumericCells, RawTable, TextCells
from distbn.formats.tables.collinearity import validate_linear_independence
from distbn.formats.tables.conversion import (
    build_categorical,
    convert_to_labels,
    convert_to_numeric,
)
from distbn.formats.tables.notes import MAX_LISTED_NAMES, generate_column_notes, generate_type_notes
from distbn.formats.tables.profile import ColumnProfile
from distbn.formats.tables.registry import ReaderSettings
from distbn.formats.tables.roles import ColumnRoles, assign_roles, can_parse_as_numeric
from distbn.formats.tables.row_metadata import (
    collect_intervened_rows,
    read_intervention_targets,
    read_weights,
)
from distbn.formats.tables.sources import read_table
from distbn.formats.tables.type_inference import InferredType, infer_column_types
from distbn.model.dataset import Column, ContinuousColumn, Dataset
from distbn.options.table_options import TableOptions, TypePolicy
from distbn.text import format_count, format_list


def load_dataset(
    source: object,
    options: TableOptions,
    type_policy: TypePolicy = "inferred",
    memory_bytes: float = math.inf,
) -> Dataset:
    """Load a path, a pandas, polars or Arrow table, a numpy array or a mapping of columns.

    `type_policy` is the score's type for columns that `options` does not name. A file whose table
    does not fit in `memory_bytes` raises `InputError`.
    """
    if type_policy == "continuous" and options.discretize:
        raise InputError(
            "--discretize creates categorical columns, but this score supports only continuous "
            "ones. Omit --discretize or change --score."
        )
    is_numeric_candidate = partial(can_parse_as_numeric, options, type_policy)
    table = read_table(source, ReaderSettings(options, is_numeric_candidate, memory_bytes))
    roles = assign_roles(table, options)
    weights = None
    if weight_column := roles.find_column("weights"):
        weights = read_weights(table, weight_column, options.decimal)
        if not weights.all():
            table, weights = table.filter_rows(weights > 0), weights[weights > 0]
    typed_table = _convert_variables(table, roles, options, type_policy)
    target_column = roles.find_column("interventions")
    targets = (
        read_intervention_targets(table, target_column, typed_table.names) if target_column else {}
    )
    typed_table, row_mask = _handle_missing_cells(typed_table, options)
    weights = None if weights is None else weights[row_mask]
    columns, bin_notes = _encode_columns(typed_table, weights, options)
    if type_policy == "inferred":
        validate_linear_independence(
            table.source, [c for c in columns if isinstance(c, ContinuousColumn)]
        )
    case_count = (
        typed_table.row_count if weights is None else max(typed_table.row_count, int(weights.sum()))
    )
    return Dataset(
        tuple(columns),
        weights,
        collect_intervened_rows(targets, typed_table.names, row_mask),
        (*typed_table.notes, *bin_notes, *generate_column_notes(columns, case_count)),
    )


def _convert_variables(
    table: RawTable, roles: ColumnRoles, options: TableOptions, type_policy: TypePolicy
) -> RawTable:
    """Return only the variables: categorical as `TextCells`, continuous as `NumericCells`."""
    profiles = [
        ColumnProfile(table, j, options.decimal)
        for j, name in enumerate(table.names)
        if roles.is_variable(name)
    ]
    column_types = infer_column_types(profiles, roles, options, type_policy)
    variables: dict[str, Cells] = {
        profile.name: convert_to_labels(profile)
        if column_type is InferredType.CATEGORICAL
        else convert_to_numeric(profile)
        for profile, column_type in zip(profiles, column_types, strict=True)
        if column_type in (InferredType.CATEGORICAL, InferredType.CONTINUOUS)
    }
    is_inferred = type_policy == "inferred" or options.discretize is not None
    notes = list(generate_type_notes(profiles, column_types, roles, is_inferred))
    if not variables:
        remedy = " ".join(notes) or "Name fewer columns in --ignore."
        raise InputError(f"{table.source}: no column is left as a variable. {remedy}")
    return replace(table, names=list(variables), columns=list(variables.values())).add_notes(*notes)


def _handle_missing_cells(table: RawTable, options: TableOptions) -> tuple[RawTable, Bools]:
    """Apply `options.missing`. Return the table and a mask of the retained rows."""
    missing_counts: dict[str, int] = {}
    row_mask = np.ones(table.row_count, bool)
    for name, cells in zip(table.names, table.columns, strict=True):
        is_missing_a_label = options.missing == "category" and (
            isinstance(cells, TextCells) or options.discretize
        )
        if not is_missing_a_label and (missing := cells.compute_missing_mask()).any():
            missing_counts[name] = int(missing.sum())
            row_mask &= ~missing
    if not missing_counts:
        return table, row_mask
    affected_columns = format_list(
        (f"{name!r} ({count:,})" for name, count in missing_counts.items()), MAX_LISTED_NAMES
    )
    kept_count = int(row_mask.sum())
    if options.missing == "drop" and kept_count:
        dropped = f"{table.row_count - kept_count:,} of {format_count(table.row_count, 'row')}"
        return table.filter_rows(row_mask).add_notes(
            f"Dropped {dropped}, for missing cells in {affected_columns}."
        ), row_mask
    drop_option = f"--missing drop to keep the {format_count(kept_count, 'complete row')}"
    remedy = {
        None: f"Use {drop_option}, or --missing category to make missing a label.",
        "category": "A continuous column cannot have a missing label: "
        f"add --discretize, or use {drop_option}.",
        "drop": "No row is complete: --ignore the columns with the most missing cells, "
        "or use --missing category.",
    }[options.missing]
    raise InputError(
        f"{table.source}: cells are missing (empty, NA, ? or the like) in {affected_columns}, "
        f"first at {table.describe_row(int(row_mask.argmin()))}. {remedy}"
    )


def _encode_columns(
    table: RawTable, weights: Floats | None, options: TableOptions
) -> tuple[list[Column], list[str]]:
    binning = options.parse_discretize()
    columns: list[Column] = []
    bin_counts: dict[str, int] = {}
    for name, cells in zip(table.names, table.columns, strict=True):
        if not isinstance(cells, NumericCells):
            columns.append(build_categorical(name, cells))
        elif binning is None:
            columns.append(ContinuousColumn(name, cells.values))
        else:
            is_present = ~cells.compute_missing_mask()
            present_weights = None if weights is None else weights[is_present]
            cuts = compute_cut_points(cells.values[is_present], present_weights, *binning)
            columns.append(discretize_column(name, cells.values, cuts))
            bin_counts[name] = len(cuts) + 1
    return columns, _format_bin_notes(bin_counts, *binning) if binning else []


def _format_bin_notes(bin_counts: dict[str, int], method: str, bin_count: int) -> list[str]:
    if not bin_counts:
        return ["--discretize found no continuous column. Name the columns in --continuous."]
    notes = [f"Discretized into {method} bins: {format_list(bin_counts)}."]
    if reduced_columns := [
        f"{name} ({count})" for name, count in bin_counts.items() if count < bin_count
    ]:
        notes.append(
            f"Ties or empty intervals leave fewer than {bin_count} bins in "
            f"{format_list(reduced_columns, MAX_LISTED_NAMES)}."
        )
    return notes
