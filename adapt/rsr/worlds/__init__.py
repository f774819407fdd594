"""The test world: a second, richer MuJoCo simulation that stands in for the real one.

Others use `world.World`, which gives labelled images and `episode.Episode`s, `config`, and the
names in `troubles`. What runs on a robot imports nothing from here: it is handed labelled images,
then readings.
"""
