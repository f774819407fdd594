engine: kinematic
drag_per_m: 0.0
