"""From one frame of a real camera to a scene, with or without labels and a pose."""
