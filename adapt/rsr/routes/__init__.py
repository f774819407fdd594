"""Drive a policy across a map or a scene that it knows in full, with no camera."""
