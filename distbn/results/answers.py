"""The results of a run's analyses."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

# A run without analyses does not import their result classes.
if TYPE_CHECKING:
    from distbn.results.alternatives import Alternatives
    from distbn.results.analysis_status import AnalysisStatus
    from distbn.results.audit import Audit
    from distbn.results.bootstrap import Bootstrap
    from distbn.results.margins import Margins


@dataclass(frozen=True, slots=True)
class Answers:
    """An analysis that was not requested is None. `warnings` report failed writes."""

    alternatives: Alternatives | None = None
    audit: Audit | None = None
    margins: Margins | None = None
    bootstrap: Bootstrap | None = None
    warnings: tuple[str, ...] = ()

    @property
    def status(self) -> AnalysisStatus:
        """The status of the first incomplete analysis, or `complete`."""
        for analysis in self.alternatives, self.audit, self.margins, self.bootstrap:
            if analysis and analysis.status != "complete":
                return analysis.status
        return "complete"

    @property
    def notes(self) -> list[str]:
        analyses = self.alternatives, self.audit, self.margins
        notes = (note for analysis in analyses if analysis for note in analysis.notes)
        return list(dict.fromkeys((*notes, *self.warnings)))
