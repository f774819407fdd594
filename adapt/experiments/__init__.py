"""Run methods in a simulated world, over seeds, and compare them. It knows no particular skill.

| Module | Others may use |
|---|---|
| `settings` | `MethodsConfig`, which names methods and their budgets |
| `evaluation` | `World`, which a skill implements, and its `Evaluation` of a policy |
| `runs` | `run_method` and `run_methods`, and the `Run` that each gives |
| `comparison` | tables, paired differences and findings |
| `plots`, `outputs` | the figures, and the folder of an experiment |
"""
