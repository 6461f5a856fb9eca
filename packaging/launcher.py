"""The script behind both programs of the bundle, which differ only in name and console."""

import sys
from pathlib import Path

if Path(sys.executable).stem == "sonocor":
    from sonocor.cli.main import main
else:
    from sonocor_desktop.main import main

main()
