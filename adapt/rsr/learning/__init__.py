"""From a scene to a policy, by PPO (lines 4 to 11 of Algorithm 1).

Others use `training`, which loads torch only once it trains, and `policy` and `networks`, which
load it on import.
"""
