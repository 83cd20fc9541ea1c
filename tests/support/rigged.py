"""The `leafwise` command with a rigged photo decoder, so that tests can strike in mid-job.

A photo that ends in POISON kills the process that decodes it. And while a trap is set in the
working folder, the next process to decode a photo stays there until it is released.
"""

import os
import signal
import sys
import time
from pathlib import Path

COMMAND = (sys.executable, "-P", __file__)
POISON = b"\0poison"


def _caught_file(folder, pid):
    return Path(folder, f"caught-{pid}")


class Trap:
    def __init__(self, folder):
        self._folder = folder
        Path(folder, "trap").touch()

    def caught(self):
        """The id of the process that is in the trap, if any."""
        files = list(Path(self._folder).glob("caught-*"))
        return int(files[0].name.removeprefix("caught-")) if files else None

    def release(self):
        _caught_file(self._folder, self.caught()).unlink()


def _rig():
    from leafwise_worker.jobs import identify

    read_photo = identify.read_photo

    def rigged(source, limits):
        if source.endswith(POISON):
            os.kill(os.getpid(), signal.SIGKILL)
        caught = _caught_file(".", os.getpid())
        try:
            Path("trap").rename(caught)
        except FileNotFoundError:
            return read_photo(source, limits)
        while caught.exists():
            time.sleep(0.02)
        return read_photo(source, limits)

    identify.read_photo = rigged


# The embedded service spawns its workers, which import this file under the second name.
if __name__ in ("__main__", "__mp_main__"):
    _rig()
if __name__ == "__main__":
    from leafwise_cli.main import main

    main()
