"""The link to a running ROS system, of either version. It knows no skill and no policy.

Others may use these modules:

- ``node``: what a node can do in both versions; ``ros1`` and ``ros2`` each make one.
- ``camera``: an RGB-D camera on three topics.
- ``transforms``: poses from TF.

``ros2`` starts ``bridge`` under the Python that ``distribution`` finds. Nothing imports it.
"""
