"""Throws with every joint of an arm, whose landing hardly depends on when the gripper lets go.

| Module | Others may use |
|---|---|
| `arm`, `assembly` | `WholeArm`, and `build_whole_arm`, which makes one from a user's model |
| `servos` | `Servos`: how joints lag behind their commands |
| `encoders` | `read_encoders` and `fit_servos`, which learn that from logs |
| `sector` | `Targets`: a box, or a sector of a ring about the base |
| `planning` | the optimiser, the range that an arm can cover, and the check of a command |
| `learning` | the policy, and how the methods of `adapt.methods` adapt it |
| `simulation` | the arm on its own actuators, for `throw` and `replay` |
"""
