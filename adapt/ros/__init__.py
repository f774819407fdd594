"""The link to a running ROS system. It knows no skill and no policy.

Others may use these modules:

- ``node``: joining a ROS 1 graph, and its message types.
- ``camera``: an RGB-D camera on three topics.
"""
