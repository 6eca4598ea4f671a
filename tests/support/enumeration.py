"""Running a `FamilyEnumerator`, and scoring given families, without a pool."""

import io
import pickle
import random

import numpy as np

from distbn.enumeration.enumerator import FamilyEnumerator
from distbn.model.parent_rules import ParentRules
from distbn.model.work import Workspace
from distbn.options.parameters.enumeration import EnumerationParameters
from distbn.scores.factory import create_scorers

DEFAULTS = EnumerationParameters()


def override_parameters(parameters, **groups):
    """Replace values in the nested groups of an `EnumerationParameters`."""
    return parameters._replace(
        **{name: getattr(parameters, name)._replace(**values) for name, values in groups.items()}
    )


# Small data sets take many tasks, and `auto` covers only single parents.
SMALL_BUDGET = override_parameters(
    DEFAULTS,
    level={"max_task_seconds": 5e-5},
    order_search={"task_seconds": 4e-3, "kernel_seconds": 1e-3, "total_seconds": 0.02},
    parent_pools={"task_seconds": 0.3},
    limits={"max_auto_seconds": 0, "long_level_seconds": 1e9},
)


def assert_same_scores(first, second):
    assert first.coverage == second.coverage
    assert all(map(np.array_equal, first.families, second.families, strict=True))


def round_trip_npz(arrays):
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return dict(np.load(io.BytesIO(file.getvalue())))


def score_families(dataset, spec, families):
    return create_scorers(dataset, spec).compute_finite_scores(families)


def create_enumerator(dataset, spec, max_parents, rules=None, memory=None, parameters=DEFAULTS):
    rules = rules or ParentRules.create_unrestricted(len(dataset.columns))
    requested = None if max_parents == "auto" else max_parents
    return FamilyEnumerator(dataset, spec, rules, max_parents, memory, parameters, requested)


def run_work(work):
    workspace = Workspace(work.shared)
    while not work.is_finished:
        task = work.lease_task(0)
        work.accept_result(task, task.run(workspace))
    return work


def run_enumerator(enumerator):
    run_work(enumerator)
    return enumerator.build_local_scores()


def enumerate_families(*arguments, **keywords):
    """Create an enumerator, run it on one worker, and return its `LocalScores`."""
    return run_enumerator(create_enumerator(*arguments, **keywords))


def run_tasks_out_of_order(enumerator, seed, worker_count=3):
    """Yield after each result, from workers that lose tasks and caches and return out of order."""
    rng, leased_tasks = random.Random(seed), {}
    workspaces = [
        Workspace(pickle.loads(pickle.dumps(enumerator.shared))) for _ in range(worker_count)
    ]
    while not enumerator.is_finished:
        for worker_id in range(worker_count):
            if worker_id not in leased_tasks and (task := enumerator.lease_task(worker_id)):
                leased_tasks[worker_id] = pickle.loads(pickle.dumps(task))
        worker_id = rng.choice(sorted(leased_tasks))
        task, draw = leased_tasks.pop(worker_id), rng.random()
        if draw < 0.1:
            workspaces[worker_id].scratch.clear()
            enumerator.release_task(task)
        else:
            calls = iter(range(rng.randrange(4) if draw < 0.2 else 10**9))
            workspaces[worker_id].should_stop = lambda calls=calls: next(calls, None) is None
            enumerator.accept_result(task, task.run(workspaces[worker_id]))
        yield


def convert_to_mapping(local_scores):
    families = local_scores.families
    scores = {
        (int(families.child[f]), families.get_parents(f)): float(families.scores[f])
        for f in range(families.family_count)
    }
    assert len(scores) == families.family_count
    return scores
