"""`python -m adapt.cli` is `simadapt`."""

import sys

from adapt.cli.main import main

sys.exit(main())
