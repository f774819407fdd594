"""The test world of each task: a place, its camera and its simulated robot.

`world` takes `room.Room` for a base, and `table.Table` for an arm. Each is a `machine.Lab`.
"""
