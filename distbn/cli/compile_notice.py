"""Prints a notice when kernels are compiled, which delays a first run."""

import logging

from distbn.cli.views.text import format_path, print_stderr


class _CompileNoticeHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        self.setLevel(logging.CRITICAL)
        print_stderr(_build_notice())


def _build_notice() -> str:
    import tempfile

    from distbn.compiled.cache import get_cache_directory

    cache_directory = get_cache_directory()
    try:
        cache_directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=cache_directory, buffering=0) as probe:
            probe.write(b".")
    except OSError as error:
        return (
            "Compiling kernels, which takes up to a minute. Every run will recompile, because "
            f"{format_path(cache_directory)} cannot be written ({error.strerror}). "
            "Set NUMBA_CACHE_DIR to a writable directory."
        )
    return "First use: compiling kernels for this machine. This takes up to a minute, only once."


def install_compile_notice() -> None:
    """Print the notice once, when the first kernel is compiled."""
    logger = logging.getLogger("distbn.compile")
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.addHandler(_CompileNoticeHandler())
