"""How a policy is scored: in the simulation, in the test world, or on a user's map.

Others use `in_simulation`, `in_world` and `on_map` for those, `episode.play` for one episode, and
the records and tables of `scores`.
"""
