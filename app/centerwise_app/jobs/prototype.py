"""Imported by the process of which each worker is a copy, so that the slow part of starting is done once."""

from centerwise_app.loading import loading

with loading():
    from numba.core.registry import cpu_target

    import centerwise_app.jobs.worker  # noqa: F401
    from centerwise_app.jobs.job import code_version
    from centerwise_app.pages import discover_pages

    discover_pages()
    code_version()
    cpu_target.target_context.refresh()  # numba would do this before loading its first kernel.
