# Your own arm: an MJCF, URDF or xacro file, and the site or link that carries the tool.
# With no joints, the whole arm throws. The keys are empty, not ???, which would leave the PA-10 of
# the schema in place.
model: ""
joints: []
site: ""
