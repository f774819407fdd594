"""Throwing: a policy from kinematics alone, adapted to other physics in few throws.

An arm throws with three joints in a plane, as in the paper, or with all of them (`whole_arm`).
`kinds` says what the two have in common.

| Part | Modules |
|---|---|
| the arm, its motions and the ball | `arms`, `motion`, `safety`, `ballistics`, `targets` |
| from targets to throws | `database`, `policy`, `whole_arm`, `export`, `scenes` |
| adapting in simulation | `methods`, `domains`, `evaluation`, `experiment`, `study`, `reports` |
| adapting on a robot | `tuning`, `measuring`, `driving` |

Users start from `experiment.run_experiment`, `tuning.folder.Tuner` and `export.aim`.
"""
