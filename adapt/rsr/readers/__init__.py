"""Readers of users' files: calibrations, poses, images, labels, maps and bags."""
