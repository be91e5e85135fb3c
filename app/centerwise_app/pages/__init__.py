"""One module for each page, with its layout and its callbacks together."""

import pkgutil
from functools import cache
from importlib import import_module

from centerwise_app.page import Page
from centerwise_app.services import services


@cache
def discover_pages() -> tuple[Page, ...]:
    """Import every module here, which declares its jobs and callbacks too, and list the pages in order."""
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    pages = {value for module in modules for value in vars(module).values() if isinstance(value, Page)}
    return tuple(sorted(pages, key=lambda page: page.order))


def study_pages() -> list[Page]:
    """The pages that each study has."""
    return [page for page in discover_pages() if page.needs != "nothing"]


def tool_pages() -> list[Page]:
    """The pages that stand apart from the studies."""
    demo = services().settings.demo
    return [page for page in discover_pages() if page.needs == "nothing" and (page.in_demo or not demo)]
