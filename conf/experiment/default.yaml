# The settings of the dataclasses, unchanged.
