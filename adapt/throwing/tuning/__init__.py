"""Throwing's use of `adapt.tuning`: adapt against a real robot, one throw at a time.

Others may use `folder` (`Tuner`, `TuningConfig`, `load_policy`), `sheets.read_measurements` and
`status.tuning_status`. `measurements` checks one landing, and `identity` finds its throw.
"""
