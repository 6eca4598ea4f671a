"""The stage that searches variable orders, and collects the families that it ends on."""

from typing import Any

from distbn.enumeration.greedy.chain_codec import (
    decode_job,
    decode_parent_sets,
    decode_variables,
    encode_job,
)
from distbn.enumeration.greedy.family_search import FamilyScores
from distbn.enumeration.greedy.order_chain import ChainResult, OrderChainJob
from distbn.enumeration.plan import EnumerationPlan
from distbn.enumeration.stage import EnumerationStage
from distbn.model.families import ParentSets
from distbn.model.family_batch import FamilyBatch, build_batch
from distbn.model.solution import Solution

# The seed and the step of a job. Results are compared in this order, not in that of their arrival.
type _JobKey = tuple[tuple[int, ...], int]


class OrderSearchStage(EnumerationStage):
    """Descends to a first local optimum, unless there is an `incumbent` already.

    After `schedule_chains`, parallel chains of iterated local search continue from it. A family has
    at most `max_parents` parents.
    """

    def __init__(
        self,
        plan: EnumerationPlan,
        max_parents: int | None,
        descent_seconds: float,
        incumbent: Solution | None = None,
    ) -> None:
        super().__init__()
        self.incumbent = incumbent
        self._plan, self._max_parents = plan, max_parents
        self._incumbent_key: _JobKey = ((), 0)
        self._families: dict[tuple[int, tuple[int, ...]], tuple[_JobKey, float]] = {}
        self._latest_dags: dict[_JobKey, ParentSets] = {}
        self._jobs: dict[int, OrderChainJob] = {}
        self._is_descending = incumbent is None
        self._schedule: tuple[float, int, int] | None = None
        self._seconds = 0.0
        self._pending_jobs = []
        if self._is_descending:
            self._pending_jobs.append(OrderChainJob((0,), max_parents, None, descent_seconds, 0))

    def schedule_chains(self, seconds: float, covered_size: int, round_index: int = 0) -> None:
        """Spend up to `seconds` on all chains. Only the first call has an effect.

        They get less if the levels up to `covered_size` hold nearly all of the first local optimum.
        """
        if self._schedule is None:
            self._schedule = seconds, covered_size, round_index
            if not self._is_descending:
                self._start_chains()

    @property
    def progress(self) -> float:
        return self._seconds / (self._seconds + self._plan.parameters.order_search.chain_seconds)

    def list_dags(self) -> list[ParentSets]:
        """Return the best DAG, and then the latest DAGs of the chains."""
        assert self.incumbent
        latest_dags = [self._latest_dags[key] for key in sorted(self._latest_dags)]
        return [self.incumbent.parents, *latest_dags]

    def collect_families(self) -> FamilyBatch:
        """Return the families that have a parent which is not required."""
        required = self._plan.required
        families = sorted(f for f in self._families if len(f[1]) > len(required[f[0]]))
        return build_batch(families, (self._families[family][1] for family in families))

    def encode_record(self) -> dict[str, Any]:
        """Return the state as JSON values. A leased job is stored as a pending one."""
        jobs = sorted([*self._jobs.values(), *self._pending_jobs], key=lambda job: job.seed)
        return {
            "max_parents": self._max_parents,
            "incumbent": self.incumbent and [self.incumbent.parents, self.incumbent.score],
            "incumbent_key": self._incumbent_key,
            "families": sorted(self._families.items()),
            "latest_dags": sorted(self._latest_dags.items()),
            "is_descending": self._is_descending,
            "schedule": self._schedule,
            "seconds": self._seconds,
            "jobs": [encode_job(job) for job in jobs],
        }

    @classmethod
    def decode_record(cls, plan: EnumerationPlan, record: dict[str, Any]) -> OrderSearchStage:
        stage, variable_count = cls(plan, record["max_parents"], 0.0), len(plan.required)
        if record["incumbent"]:
            parents, score = record["incumbent"]
            stage.incumbent = Solution(decode_parent_sets(parents, variable_count), score)
        seed, step = record["incumbent_key"]
        stage._incumbent_key = tuple(seed), step
        for (child, parents), ((seed, step), score) in record["families"]:
            variables = decode_variables([child, *parents], variable_count)
            stage._families[child, variables[1:]] = (tuple(seed), step), score
        for (seed, step), parents in record["latest_dags"]:
            stage._latest_dags[tuple(seed), step] = decode_parent_sets(parents, variable_count)
        stage._is_descending, stage._seconds = record["is_descending"], record["seconds"]
        stage._schedule = record["schedule"] and tuple(record["schedule"])
        stage._pending_jobs = [decode_job(job, variable_count) for job in record["jobs"]]
        return stage

    def _start_chains(self) -> None:
        assert self._schedule
        assert self.incumbent
        seconds, covered_size, round_index = self._schedule
        parameters = self._plan.parameters.order_search
        if not round_index:
            larger_count = sum(len(parents) > covered_size for parents in self.incumbent.parents)
            seconds *= min(1.0, (larger_count + 1) / parameters.full_effort_family_count)
        chain_count = round(seconds / parameters.chain_seconds)
        chain_count = min(max(parameters.min_chain_count, chain_count), parameters.max_chain_count)
        stall_count = parameters.stall_count_per_variable * len(self._plan.required)
        stall_count <<= min(round_index, 30)
        parents, chain_seconds = self.incumbent.parents, seconds / chain_count
        rescored = {
            f: (f[1], self._families[f][1]) for f in enumerate(parents) if f in self._families
        }
        arguments = (self._max_parents, parents, chain_seconds, stall_count, rescored)
        self._pending_jobs += [
            OrderChainJob((round_index + 1, chain), *arguments) for chain in range(chain_count)
        ]

    def _record_result(self, index: int, result: ChainResult) -> None:
        job, parameters = self._jobs.pop(index), self._plan.parameters.order_search
        key, solution, incumbent = (job.seed, job.step), result.solution, self.incumbent
        if solution and (
            incumbent is None or (-solution.score, key) < (-incumbent.score, self._incumbent_key)
        ):
            self.incumbent, self._incumbent_key = solution, key
        self._record_families(key, result.families)
        self._latest_dags[key] = result.latest_parents
        self._latest_dags.pop((job.seed, job.step - parameters.retained_dag_count), None)
        self._seconds += parameters.task_seconds
        if result.next_job:
            self._pending_jobs.append(result.next_job)
        elif self._is_descending:
            self._is_descending = False
            if self._schedule:
                self._start_chains()

    def _record_families(self, key: _JobKey, families: FamilyScores) -> None:
        """Scores of one family can differ by rounding, so the first job in key order sets it."""
        for family, score in families.items():
            self._families[family] = min(self._families.get(family, (key, score)), (key, score))

    def _create_next_job(self) -> OrderChainJob | None:
        if not self._pending_jobs:
            return None
        # The worker that returned a result leases next, so last-in, first-out reuses its cache.
        self._jobs[self._issued_count] = self._pending_jobs.pop()
        return self._jobs[self._issued_count]
