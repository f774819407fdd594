"""A second skill, and the example of how to write one: an arm strikes a puck across a table.

| Module | Others may use |
|---|---|
| `skill` | `SLIDE`, the `Skill`, whose simulation is a closed form |
| `table` | `strike`, the target world: the arm, the puck and the table in MuJoCo |

A skill needs no more than a module such as `skill`, and a file such as `conf/skill/slide.yaml`.
"""
