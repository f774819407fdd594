"""An arm that carries a tool from place to place, among things that it must not touch.

Others may use:

- `manipulator.Manipulator`, any model file's chain of joints with its tool, limits and shapes;
- `universal_robots.universal_robot`, the model of a Universal Robots arm with given lengths;
- `postures`, which finds joints that point the tool down at a place;
- `differential.DifferentialIk`, which moves the tool a little and keeps the whole arm clear;
- `columns.Columns`, the obstacles that it is kept clear of.
"""
