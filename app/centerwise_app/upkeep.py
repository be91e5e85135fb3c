"""What each process that holds patients does in the background."""

import sys
import threading
import time
from collections.abc import Callable

from centerwise_app.logs import log
from centerwise_app.settings import Settings
from centerwise_app.store.files import locked, private_folder

PURGE_EVERY = 2.0


def warm_up_soon(settings: Settings, after: float = 0.0) -> None:
    """Load the compiled kernels before they are needed, without holding anything up."""

    # Compiling is mostly Python: a shorter turn at the interpreter keeps requests quick meanwhile.
    sys.setswitchinterval(0.001)

    def warm() -> None:
        time.sleep(after)
        try:
            from centerwise.analysis.warming import warm_up

            # One process compiles; the others then load what it cached.
            with locked(private_folder(settings.local) / ".warming"):
                warm_up()
        except Exception:
            log.exception("The kernels could not be compiled ahead of their use")

    threading.Thread(target=warm, daemon=True).start()


def keep_purging(purge: Callable[[], None]) -> None:
    """Forget the studies that another process has deleted."""

    def repeat() -> None:
        while True:
            time.sleep(PURGE_EVERY)
            purge()

    threading.Thread(target=repeat, daemon=True).start()
