"""What a skill is to the methods, and all that follows from a black-box simulation of one.

| Module | Others may use |
|---|---|
| `skill` | `Skill`: goals, bounded parameters, a simulation and its uncertain constants |
| `interfaces` | what methods ask of any skill: `Batch`, `Policy`, `Aiming` and `Belief` |
| `solver` | `Solver`, which finds the parameters that reach goals, and `fit_constants` |
| `policies` | `SolvedPolicy` and `NetworkPolicy`, and `load_policy` for a saved one |
| `aiming`, `belief` | `Aiming` and `Belief` for a black box |
| `pretraining` | `pretrain`: the paper's database, codec and DNN2 for a black box |

Throwing implements the interfaces itself, because it knows more than a black box does.
"""
