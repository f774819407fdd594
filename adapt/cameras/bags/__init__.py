"""RGB-D frames from ROS 1 and ROS 2 bags, and from those of the RealSense SDK.

``bag`` reads messages, ``rig`` finds a bag's cameras and how they stand to each other, and
``frames`` pairs their images.
"""

from adapt.cameras.bags.bag import Bag, open_bag
from adapt.cameras.bags.frames import read_bag_footage, read_bag_frame
from adapt.cameras.bags.rig import BagTopics

__all__ = ["Bag", "BagTopics", "open_bag", "read_bag_footage", "read_bag_frame"]
