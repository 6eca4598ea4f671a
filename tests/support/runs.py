"""Runs with tuning parameters, which the public functions do not accept."""

from distbn.api.options_builder import build_learn_options
from distbn.options.limits import Limits
from distbn.options.runtime_options import RuntimeOptions
from distbn.pipeline.context import open_run_context
from distbn.pipeline.input_source import InputSource
from distbn.pipeline.run import NewRun, execute_run


def execute_on_one_worker(request, time_limit=None, on_progress=None):
    with open_run_context(Limits(time_limit), RuntimeOptions(workers=1), on_progress) as context:
        return execute_run(request, context)


def create_new_run(source, out=None, **options):
    return NewRun(InputSource(source, build_learn_options(**options)), out)
