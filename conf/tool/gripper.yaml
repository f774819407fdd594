kind: gripper
