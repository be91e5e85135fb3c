"""With this folder on PYTHONPATH, a server and its workers have the pages in `pages/` here, and no others."""

import sys
from importlib.machinery import PathFinder
from pathlib import Path

import centerwise_app.upkeep


class OtherPages:
    """Redirects the package when it is imported, so that a process that needs no pages loads none."""

    @staticmethod
    def find_spec(name, path, target=None):
        if name != "centerwise_app.pages":
            return None
        spec = PathFinder.find_spec(name, path)
        spec.submodule_search_locations = [str(Path(__file__).parent / "pages")]
        return spec


sys.meta_path.insert(0, OtherPages)
centerwise_app.upkeep.warm_up_soon = lambda settings, after=0: None  # These jobs use no kernel.
