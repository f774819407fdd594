"""The package's root exception."""


class DMPError(ValueError):
    """An argument or file that describes no motion. The message names the cause."""
