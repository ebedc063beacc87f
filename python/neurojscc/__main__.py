# SPDX-License-Identifier: GPL-3.0-or-later
import os
import sys

from .cli import main


def launch() -> int:
    """Run the command as a process of its own."""
    # GNU Radio logs to descriptor 1, but standard output belongs to the command's report.
    sys.stdout = os.fdopen(os.dup(1), "w", 1, sys.stdout.encoding, "backslashreplace")
    os.dup2(2, 1)
    try:
        return main()
    except BrokenPipeError:  # the reader, such as head, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


if __name__ == "__main__":
    sys.exit(launch())
