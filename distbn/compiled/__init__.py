"""Support for numba kernels: decorators, the disk cache, intrinsics and random numbers."""
