"""A second, richer MuJoCo simulation that stands in for the real world.

The pipeline imports nothing from here. It is handed labelled images, then readings.
"""
