"""The tasks that branch and cut sends to workers, and their results."""

from dataclasses import dataclass, field, replace

from distbn.arrays import Ints
from distbn.model.lru_cache import get_or_build
from distbn.model.statistics import Statistics
from distbn.model.work import Workspace
from distbn.search.component_state import ComponentState
from distbn.search.components import Component
from distbn.search.decomposition import Split
from distbn.search.node import Node
from distbn.search.plugins import PluginSet
from distbn.search.proof_steps import ProofStep
from distbn.search.serialized_cuts import NO_CUTS, SerializedCuts
from distbn.search.shared_search_data import NO_SHARED_DATA, SharedSearchData
from distbn.search.subproblem import Subproblem
from distbn.search.subtasks import Steps, Subtask, SubtaskBatch

_SEED_STRIDE = 7919


@dataclass(frozen=True, slots=True)
class SearchTaskResult:
    """A task's best selection of the component's families, and what remains of its subproblem.

    That is the subproblem itself if it `is_suspended`, else its children, a `split`, or nothing. A
    suspended node may wait for `subtasks`, each of which returns a `subtask_result`. `root_cuts`
    are the active cuts of a root that has ended.
    """

    selection: Ints | None
    statistics: Statistics
    subproblems: list[Subproblem] = field(default_factory=list)
    is_suspended: bool = False
    split: Split | None = None
    proof_steps: tuple[ProofStep, ...] = ()
    shared_data: SharedSearchData = NO_SHARED_DATA
    root_cuts: SerializedCuts = NO_CUTS
    subtasks: tuple[Subtask[object], ...] = ()
    subtask_result: object = None


@dataclass(frozen=True, slots=True, eq=False)
class ComponentTask:
    """`task_id` is unique in a search, and `incumbent` selects from the component's families."""

    task_id: int
    component: Component
    incumbent: Ints | None

    def load_state(self, workspace: Workspace) -> ComponentState:
        problem, component = workspace.shared, self.component
        state = get_or_build(
            workspace.scratch.setdefault("components", {}),
            (component.name, component.bitset.tobytes()),
            lambda: ComponentState(problem, component, problem.seed + _SEED_STRIDE * self.task_id),
            problem.parameters.scheduling.max_cached_components,
        )
        state.submit_selection(self.incumbent)
        return state


@dataclass(frozen=True, slots=True, eq=False)
class HeuristicTask(ComponentTask):
    """Runs the improvement heuristics."""

    plugins: PluginSet
    effort_limit: int

    def run(self, workspace: Workspace) -> SearchTaskResult:
        state = self.load_state(workspace)
        for heuristic_class in self.plugins.improvement_heuristics:
            heuristic = heuristic_class()
            counters = state.statistics.get_plugin(type(heuristic).__name__, "heuristic")
            counters.call_count += 1
            counters.effort += heuristic.estimate_effort(state, self.effort_limit)
            for selection in heuristic.find_solutions(state, self.effort_limit):
                counters.found_count += state.submit_selection(selection)
        state.statistics.effort += self.effort_limit
        return SearchTaskResult(state.selection, state.pop_statistics())


@dataclass(frozen=True, slots=True, eq=False)
class SubtaskTask(ComponentTask):
    """Runs a subtask of another worker's node, which is charged the effort."""

    subtask: Subtask[object]

    def run(self, workspace: Workspace) -> SearchTaskResult:
        state = self.load_state(workspace)
        subtask_result = self.subtask.run(state)
        return SearchTaskResult(None, state.pop_statistics(), subtask_result=subtask_result)


@dataclass(slots=True)
class _Continuation:
    task_id: int
    node: Node
    steps: Steps[None]
    batch: SubtaskBatch | None


@dataclass(frozen=True, slots=True, eq=False)
class NodeTask(ComponentTask):
    """Runs the node loop on `subproblem`.

    If this worker suspended it in task `previous_task_id`, it continues with `subtask_results`.
    """

    plugins: PluginSet
    effort_limit: int
    subproblem: Subproblem
    previous_task_id: int | None
    subtask_results: list[object]
    shared_data: SharedSearchData
    idle_worker_count: int

    def run(self, workspace: Workspace) -> SearchTaskResult:
        state = self.load_state(workspace)
        state.idle_worker_count = self.idle_worker_count
        node, steps = self._load_node(state, workspace.scratch.pop("continuation", None))
        context, continuation = node.context, None
        initial_effort = context.effort
        for batch in steps:
            if context.is_closed:
                break
            is_at_limit = context.effort - initial_effort >= self.effort_limit
            if batch is not None or is_at_limit or workspace.should_stop():
                continuation = _Continuation(self.task_id, node, steps, batch)
                break
        context.flush_lp_statistics()
        state.statistics.effort += context.effort - initial_effort
        result = SearchTaskResult(
            state.selection,
            state.pop_statistics(),
            node.children,
            proof_steps=node.proof.pop_steps(),
        )
        if continuation is None:
            is_root = not (self.component.name or self.subproblem.path)
            return replace(
                result,
                split=node.split,
                shared_data=node.export_shared_data(),
                root_cuts=SerializedCuts(context.dual.cuts) if is_root else NO_CUTS,
            )
        workspace.scratch["continuation"] = continuation
        subtasks = tuple(continuation.batch.subtasks) if continuation.batch else ()
        subproblems = [context.export_subproblem()]
        return replace(result, subproblems=subproblems, is_suspended=True, subtasks=subtasks)

    def _load_node(
        self, state: ComponentState, continuation: _Continuation | None
    ) -> tuple[Node, Steps[None]]:
        if (
            continuation is None
            or continuation.task_id != self.previous_task_id
            or continuation.node.context.state is not state
        ):
            state.statistics.node_count += not self.subproblem.effort
            node = Node(state, self.subproblem, self.shared_data, self.plugins)
            return node, node.run_steps()
        if continuation.batch is not None:
            continuation.batch.results = self.subtask_results
        return continuation.node, continuation.steps


type SearchTask = NodeTask | HeuristicTask | SubtaskTask
