# Your own arm: an MJCF or URDF file, three joints with parallel axes, and a site or link.
model: ???
joints: ???
site: ???
