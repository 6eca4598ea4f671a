"""The one object that holds every group of tuning constants."""

from collections.abc import Mapping
from typing import NamedTuple

from distbn.options.parameters.analysis import AnalysisParameters
from distbn.options.parameters.chordal import ChordalParameters
from distbn.options.parameters.constraints import ConstraintParameters
from distbn.options.parameters.enumeration import EnumerationParameters
from distbn.options.parameters.global_bound import GlobalBoundParameters
from distbn.options.parameters.heuristics import HeuristicParameters
from distbn.options.parameters.learning import LearningParameters, PipelineParameters
from distbn.options.parameters.log_determinant import LogDeterminantParameters
from distbn.options.parameters.node import CoreParameters, CutLoopParameters, NodeParameters
from distbn.options.parameters.order_graph import OrderGraphParameters
from distbn.options.parameters.plugins import (
    BranchingParameters,
    CutRoundParameters,
    OrderGraphNodeParameters,
    PrimalParameters,
)
from distbn.options.parameters.relaxation import RelaxationParameters
from distbn.options.parameters.scheduling import PortfolioParameters, SchedulingParameters
from distbn.options.parameters.separation import SeparationParameters
from distbn.options.parameters.subset_dp import SubsetDpParameters


class Parameters(NamedTuple):
    """Immutable, and sent to workers with their input. No value affects a bound's validity."""

    pipeline: PipelineParameters = PipelineParameters()
    learning: LearningParameters = LearningParameters()
    enumeration: EnumerationParameters = EnumerationParameters()
    constraints: ConstraintParameters = ConstraintParameters()
    scheduling: SchedulingParameters = SchedulingParameters()
    portfolio: PortfolioParameters = PortfolioParameters()
    node: NodeParameters = NodeParameters()
    cut_loop: CutLoopParameters = CutLoopParameters()
    core: CoreParameters = CoreParameters()
    cut_round: CutRoundParameters = CutRoundParameters()
    relaxation: RelaxationParameters = RelaxationParameters()
    separation: SeparationParameters = SeparationParameters()
    log_determinant: LogDeterminantParameters = LogDeterminantParameters()
    primal: PrimalParameters = PrimalParameters()
    heuristics: HeuristicParameters = HeuristicParameters()
    branching: BranchingParameters = BranchingParameters()
    order_graph_node: OrderGraphNodeParameters = OrderGraphNodeParameters()
    order_graph: OrderGraphParameters = OrderGraphParameters()
    chordal: ChordalParameters = ChordalParameters()
    global_bound: GlobalBoundParameters = GlobalBoundParameters()
    subset_dp: SubsetDpParameters = SubsetDpParameters()
    analysis: AnalysisParameters = AnalysisParameters()

    def override_values(self, **groups: Mapping[str, object]) -> Parameters:
        """Return a copy with some values replaced: `override_values(node={"name": value})`."""
        return self._replace(
            **{name: getattr(self, name)._replace(**values) for name, values in groups.items()}
        )


DEFAULT_PARAMETERS = Parameters()
