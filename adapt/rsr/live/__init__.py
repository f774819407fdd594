"""One episode on a user's own robot: the checks before it, and the log of it."""
