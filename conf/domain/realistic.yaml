contact: default
servo_hz: 7.0
joint_friction_share: 0.02
command_delay_s: 0.008
loading_error_m: 0.002
drag_per_m: 0.02
landing_noise_m: 0.005
# With tool=gripper only.
release_delay_s: 0.068
release_jitter_s: 0.0064
