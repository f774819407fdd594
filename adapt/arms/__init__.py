"""Robot arms, whatever they are used for: model files, kinematics, limits and clearance.

Others may use:

- `model_file.read_model`, which reads MJCF, URDF and xacro (through `mjcf`, `urdf` and `packages`);
- `kinematics`, which poses a model and finds its frames and chains;
- `standalone.Standalone`, which copies a posed model into MJCF that needs no other file;
- `clearance`, which says what a pose or a ball's path comes too near;
- `reaching`, which carries a tool from place to place with the whole arm kept clear;
- `ratings`, the limits that makers publish or a MoveIt file states;
- `limits.first_violation`, the one check before any motion is exported.

Importing this package loads nothing, and `limits` needs NumPy alone.
"""
