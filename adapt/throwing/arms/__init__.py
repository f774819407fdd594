"""An arm with a throwing tool: three parallel joints that swing it in a vertical plane.

`config` holds what a user says, `assembly.build_arm` makes an `arm.Arm` of it, and `kinematics`
moves it in closed form. `stated` applies the limits that a user states, and words what is assumed.
"""
