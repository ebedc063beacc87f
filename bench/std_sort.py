# SPDX-License-Identifier: GPL-3.0-or-later
"""Times std::sort on random rows: std_sort.py SECONDS TYPE:ROWS:LENGTH... Needs a C++ compiler."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

with tempfile.TemporaryDirectory() as folder:
    source, program = Path(__file__).with_suffix(".cc"), Path(folder, "std_sort")
    subprocess.run(["c++", "-std=c++20", "-O3", source, "-o", program], check=True)
    rates = [
        float(subprocess.check_output([program, sys.argv[1], *case.split(":")]))
        for case in sys.argv[2:]
    ]
print(json.dumps({"rates": rates}))
