"""Real-Sim-Real: build a simulation from a camera frame, train in it, and drive the robot.

`pipeline.real_sim_real` is the whole method, with the settings of `config.RunConfig`. Its parts:

- from a frame to a scene: `camera`, `readers`, `segmenters`, `perception`, `survey`, `scene`;
- the camera's pose, from the robot's motion: `calibration`;
- from a scene to a policy: `task`, `planning`, `simulation` (in Gymnasium, `env`), `learning`;
- from a policy to a motion: `controller`, `robots`, `deployment`;
- how it is scored: `worlds`, `evaluation`, `baselines`, `reports`.
"""
