"""Any arm with three parallel joints: its model, kinematics and limits."""
