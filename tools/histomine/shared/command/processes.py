"""What the processes that a tool starts have in common."""

import multiprocessing
import os
import threading


def end_with_parent() -> None:
    """Call in a child. A parent that is killed outright can't stop it, and a job may have hours to go."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
