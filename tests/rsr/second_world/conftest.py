"""The office's modules are imported by name, as `walk.py` and `rsr deploy robot=own` do."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent))
