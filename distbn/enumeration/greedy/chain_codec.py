"""The JSON form of an order chain's next job."""

from typing import Any

import numpy as np

from distbn.enumeration.greedy.order_chain import ChainState, OrderChainJob, OrderedDag
from distbn.model.families import ParentSets


def encode_job(job: OrderChainJob) -> dict[str, Any]:
    return {
        "seed": job.seed,
        "max_parents": job.max_parents,
        "initial_parents": job.initial_parents,
        "max_seconds": job.max_seconds,
        "max_stall_count": job.max_stall_count,
        "rescored": [*job.rescored.items()],
        "step": job.step,
        "seconds": job.seconds,
        "state": job.state and _encode_chain(job.state),
    }


def decode_job(record: dict[str, Any], variable_count: int) -> OrderChainJob:
    initial, state = record["initial_parents"], record["state"]
    return OrderChainJob(
        seed=tuple(record["seed"]),
        max_parents=record["max_parents"],
        initial_parents=initial and decode_parent_sets(initial, variable_count),
        max_seconds=record["max_seconds"],
        max_stall_count=record["max_stall_count"],
        rescored={
            (child, tuple(parents)): (decode_variables(kept_parents, variable_count), score)
            for (child, parents), (kept_parents, score) in record["rescored"]
        },
        step=record["step"],
        seconds=record["seconds"],
        state=state and _decode_chain(state, variable_count),
    )


def decode_variables(values: list[int], variable_count: int) -> tuple[int, ...]:
    if not all(0 <= value < variable_count for value in values):
        raise ValueError(f"variable indices {values} are not in range({variable_count})")
    return tuple(values)


def decode_parent_sets(rows: list[list[int]], variable_count: int) -> ParentSets:
    if len(rows) != variable_count:
        raise ValueError(f"a DAG has {len(rows)} parent sets, not {variable_count}")
    return tuple(decode_variables(row, variable_count) for row in rows)


def _encode_chain(chain: ChainState) -> dict[str, Any]:
    return {
        "current": _encode_dag(chain.current),
        "best": _encode_dag(chain.best),
        "is_queued": chain.is_queued,
        "modelled_keys": chain.modelled_keys,
        "accepted": chain.accepted and _encode_dag(chain.accepted),
        "selection_count": chain.selection_count,
        "stall_count": chain.stall_count,
    }


def _decode_chain(record: dict[str, Any], variable_count: int) -> ChainState:
    keys, accepted = record["modelled_keys"], record["accepted"]
    return ChainState(
        current=_decode_dag(record["current"], variable_count),
        best=_decode_dag(record["best"], variable_count),
        is_queued=np.array(record["is_queued"], np.bool_).reshape(variable_count),
        modelled_keys=np.array(keys, np.uint64) if keys else None,
        accepted=accepted and _decode_dag(accepted, variable_count),
        selection_count=record["selection_count"],
        stall_count=record["stall_count"],
    )


def _encode_dag(dag: OrderedDag) -> dict[str, Any]:
    parents = [dag.list_parents(child) for child in range(len(dag.order))]
    return {"order": dag.order, "parents": parents, "score": dag.score}


def _decode_dag(record: dict[str, Any], variable_count: int) -> OrderedDag:
    if sorted(record["order"]) != [*range(variable_count)]:
        raise ValueError(f"'order' is not a permutation of range({variable_count})")
    rows = decode_parent_sets(record["parents"], variable_count)
    sizes = np.array([*map(len, rows)], np.int64)
    parents = np.full((variable_count, sizes.max()), -1, np.int32)
    for child, row in enumerate(rows):
        parents[child, : len(row)] = row
    return OrderedDag(np.array(record["order"], np.int64), parents, sizes, record["score"])
