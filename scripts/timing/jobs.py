"""The job commands and functions, against the cluster that RAY_ADDRESS names."""

import re
import time
import uuid
from collections.abc import Iterator

import distbn
from scripts.timing.features import TABLE, list_features
from scripts.timing.inputs import SMALL, InputSpec
from scripts.timing.measurement import Cost, MeasurementError, measure_call, run_distbn

type Costs = Iterator[tuple[str, Cost]]

_LONG_JOB_RESAMPLE_COUNT = 10_000


def measure_complete_jobs(input_spec: InputSpec) -> Costs:
    """Time from `submit` to the end of `collect`. Except for `learn`, only on the small input."""
    for feature in list_features(input_spec):
        if feature.job and (input_spec == SMALL or feature.name == "learn"):
            start_time = time.perf_counter()
            job = _parse_job_id(run_distbn(f"submit {feature.job}")[1])
            run_distbn(f"watch {job}")
            run_distbn(f"collect {job} --out {uuid.uuid4()}")
            seconds = time.perf_counter() - start_time
            yield feature.name, Cost(seconds, None, distbn.status(job).status == "time_limit")


def measure_job_commands(input_spec: InputSpec) -> Costs:
    options = f"--score bdeu --max-parents {input_spec.max_parents} --workers 1"
    cost, output = run_distbn(f"submit {TABLE} {options} --resamples {_LONG_JOB_RESAMPLE_COUNT}")
    yield "submit", cost
    job = _wait_for_progress(_parse_job_id(output))
    yield "status", run_distbn(f"status {job}")[0]
    yield "stop", run_distbn(f"stop {job}")[0]
    yield "watch a finished job", run_distbn(f"watch {job}")[0]
    yield "collect", run_distbn(f"collect {job} --out {uuid.uuid4()}")[0]


def measure_job_functions(input_spec: InputSpec) -> Costs:
    started: list[str] = []
    options = {
        "score": "bdeu",
        "max_parents": input_spec.max_parents,
        "runtime": distbn.RuntimeOptions(workers=1),
        "asked": distbn.Asked(resamples=_LONG_JOB_RESAMPLE_COUNT),
    }
    yield "submit", measure_call(lambda: started.append(distbn.submit(TABLE, **options)))
    job = _wait_for_progress(*started)
    yield "status", measure_call(lambda: distbn.status(job))
    yield "stop", measure_call(lambda: distbn.stop(job))
    yield "watch a finished job", measure_call(lambda: list(distbn.watch(job)))
    yield "collect", measure_call(lambda: distbn.collect(job, str(uuid.uuid4())))


def _parse_job_id(output: str) -> str:
    return re.findall(r"^distbn-\S+$", output, re.MULTILINE)[0]


def _wait_for_progress(job: str) -> str:
    """Return once the job has reported progress."""
    for status in distbn.watch(job):
        if status.has_ended:
            break
        if status.history or status.scored:
            return job
    raise MeasurementError(f"{job} ended too soon: {status.message}")
