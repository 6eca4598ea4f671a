"""Whether an analysis is complete, or why it stopped."""

from typing import Literal

type AnalysisStatus = Literal["complete", "time_limit", "memory_limit", "interrupted"]
