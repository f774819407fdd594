outer_wall_deg: 20.0
servo_hz: 7.0
drag_per_m: 0.03
