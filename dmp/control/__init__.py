"""A primitive inside a control loop, where it can be pushed and its goal can move.

`dmp` exports `Stepper`, `State` and `Obstacles` from here.
"""
