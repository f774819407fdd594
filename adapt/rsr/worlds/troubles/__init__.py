"""What goes wrong in a lab, as the test world stages it.

Others use `TROUBLES`, and `troubles_of` for those of one episode. `staging` loads MuJoCo: it sets
a trouble up in a `draft.Draft` of the layout.
"""

from adapt.rsr.worlds.troubles.catalogue import TROUBLES, expand, troubles_of

__all__ = ["TROUBLES", "expand", "troubles_of"]
