"""Adapt a skill by ask and tell, in a log that never loses a trial.

| Module | Others may use |
|---|---|
| `adapter` | `Adapter`, the way in for a skill of a user's own |
| `loop` | `Adaptation`, the one loop that drives every method |
| `log` | `Log` and `Entry`: the numbered trials, from which all else is derived |
| `folder` | `TuningFolder`, which keeps a log safe from crashes and from other processes |
| `assignment` | `Sheet`, which judges whether unnumbered outcomes belong to their trials |
"""
