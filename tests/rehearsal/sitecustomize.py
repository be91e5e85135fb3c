"""With this folder on PYTHONPATH, a server and its workers have the pages in `pages/` here, and no others."""

from pathlib import Path

import centerwise_app.pages
import centerwise_app.upkeep

centerwise_app.pages.__path__[:] = [str(Path(__file__).parent / "pages")]
centerwise_app.upkeep.warm_up_soon = lambda settings: None  # These jobs use no kernel.
