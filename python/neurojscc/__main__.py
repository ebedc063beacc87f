# SPDX-License-Identifier: GPL-3.0-or-later
import os
import sys

from .cli import main

# GNU Radio logs to descriptor 1, but standard output belongs to the command's report.
sys.stdout = os.fdopen(os.dup(1), "w", 1, sys.stdout.encoding, sys.stdout.errors)
os.dup2(2, 1)
sys.exit(main())
