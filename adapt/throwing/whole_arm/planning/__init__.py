"""Plan a command whose ball lands on its target whenever in a window the gripper lets go.

`spline` is the form of a command, and `release` predicts what one does under given `Conditions`.
`clearance` measures what it comes near. `planner.Planner` optimises it, and `safety.fault` has the
last word on the answer. `postures` are first guesses, and `repertoire.Repertoire` holds solved
throws over all that an arm can reach, from which any other is a step or two away.
"""
