# Your own arm: an MJCF or URDF file, three joints with parallel axes, and a site or link.
# They are empty, not ???, which would leave the PA-10 of the schema in place.
model: ""
joints: []
site: ""
