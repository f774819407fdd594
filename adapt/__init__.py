"""Move a robot skill from a cheap simulation to a costly world in few trials."""
