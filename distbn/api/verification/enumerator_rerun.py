"""Lists a search space with the solver's enumerator, whose pruning is then trusted."""

from collections.abc import Callable

from distbn.api.verification.stated_problem import StatedProblem
from distbn.checker.errors import require_condition
from distbn.model.dataset import Dataset
from distbn.model.families import Families
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from distbn.options.runtime_options import RuntimeOptions
from distbn.runtime.pool import open_pool


def rerun_enumerator(
    memory_limit: int,
    runtime: RuntimeOptions,
    problem: StatedProblem,
    dataset: Dataset,
    covered_size: int | None,
    listed_count: int,
    check_families: Callable[[Families], None],
) -> None:
    """Pass the families of up to `covered_size` parents that pruning keeps to `check_families`.

    An overstated size can take unbounded time, so the families are also checked as soon as
    they outnumber the `listed_count` of the certificate.
    """
    from distbn.enumeration.enumerator import FamilyEnumerator

    rules = problem.rules.build_parent_rules()
    required_size = int(rules.required.sum(axis=1).max())
    enumerator = FamilyEnumerator(
        dataset,
        problem.spec,
        rules,
        len(dataset.columns) if covered_size is None else max(covered_size, required_size),
        memory_limit,
        DEFAULT_PARAMETERS.enumeration,
        requested_max_parents=None,
        levels_only=True,
    )
    max_kept_count = listed_count

    def exceeds_max_kept_count() -> bool:
        return enumerator.statistics.kept_set_count > max_kept_count

    with open_pool(runtime) as pool:
        while True:
            pool.run_work(enumerator, exceeds_max_kept_count)
            scores = enumerator.build_local_scores()
            check_families(scores.families)
            if enumerator.is_finished:
                break
            max_kept_count *= 8
    if enumerator.is_out_of_memory:
        raise MemoryError
    require_condition(
        covered_size is not None or scores.coverage.max_parents is None,
        "The result's search_space.max_parents is null, "
        f"but rescoring covers only {scores.coverage.max_parents} parents.",
    )
