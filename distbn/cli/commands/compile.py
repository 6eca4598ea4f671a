"""`distbn compile`."""


def run_command() -> None:
    """Compile the kernels for this machine now, instead of during a later run."""
    from distbn.api.warm_up import compile_kernels

    compile_kernels()
