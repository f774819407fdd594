# The defaults of DomainConfig.
engine: mujoco
