"""Real-Sim-Real: build a simulation from a camera frame, train in it, and drive the robot."""
