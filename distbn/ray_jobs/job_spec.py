"""What a client sends to a job, and its JSON encoding."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from distbn.options.learn_options import LearnOptions
from distbn.options.limits import Limits
from distbn.options.runtime_options import RuntimeName
from distbn.storage.options_codec import decode_learn_options, encode_learn_options


@dataclass(frozen=True, slots=True)
class JobSpec:
    """`source` is a URI, or the name of the file that was uploaded with the job.

    `original_path` is where `verify` and `resume` look for the input after `collect`.
    `output_uri` is where the job mirrors its run directory.
    """

    job_id: str
    source: str
    original_path: Path | None
    options: LearnOptions
    limits: Limits
    max_workers: int | None
    runtime_name: RuntimeName
    output_uri: str | None


def encode_job_spec(spec: JobSpec) -> dict[str, Any]:
    limits = spec.limits
    return {
        "job": spec.job_id,
        "source": spec.source,
        "home": spec.original_path and str(spec.original_path),
        "question": encode_learn_options(spec.options),
        "budget": {"time_limit": limits.time_limit, "gap": limits.gap, "memory": limits.memory},
        "workers": spec.max_workers,
        "runtime": spec.runtime_name,
        "out": spec.output_uri,
    }


def decode_job_spec(document: dict[str, Any]) -> JobSpec:
    limits = document["budget"]
    return JobSpec(
        job_id=document["job"],
        source=document["source"],
        original_path=document["home"] and Path(document["home"]),
        options=decode_learn_options(document["question"]),
        limits=Limits(limits["time_limit"], limits["gap"], limits["memory"]),
        max_workers=document["workers"],
        runtime_name=document["runtime"],
        output_uri=document["out"],
    )
