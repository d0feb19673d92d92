"""The frozen program. It is also each worker process, and under the name `taben-window` it needs no console."""

import multiprocessing
import sys
from pathlib import Path

lazy from taben.app.cli import main

if __name__ == "__main__":
    multiprocessing.freeze_support()
    if Path(sys.executable).stem == "taben-window":
        sys.argv.insert(1, "open")
    main()
