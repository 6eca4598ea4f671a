"""The configuration that Ray passes to the driver of a submitted job. Does not import Ray."""

import json
import os

_JOB_CONFIG_VARIABLE = "RAY_JOB_CONFIG_JSON_ENV_VAR"


def is_submitted_job() -> bool:
    return _JOB_CONFIG_VARIABLE in os.environ


def get_submission_id() -> str | None:
    config = json.loads(os.environ.get(_JOB_CONFIG_VARIABLE, "{}"))
    return config.get("metadata", {}).get("job_submission_id")


def exclude_input_from_actors() -> None:
    """Remove the input packages from the runtime environment that actors inherit from the job."""
    config = json.loads(os.environ[_JOB_CONFIG_VARIABLE])
    config["runtime_env"].pop("py_modules", None)
    os.environ[_JOB_CONFIG_VARIABLE] = json.dumps(config)
