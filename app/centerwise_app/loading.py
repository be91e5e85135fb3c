"""Importing the engine and the pages quickly."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """For the imports with which a server's process begins."""
    # As they load, OpenBLAS and Arrow start threads that are of no use here, and that make forking unsafe.
    os.environ.update(OPENBLAS_NUM_THREADS="1", JE_ARROW_MALLOC_CONF="background_thread:false")
    # What is imported lives as long as the process, so searching it for garbage is wasted, now and later.
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
