"""What a robot is asked to do. A task holds its settings and its own geometry.

Others use `Task`, its kinds `Navigation` and `Manipulation`, and `TASKS`, which has them by name.
"""

from adapt.rsr.task.manipulation import Manipulation
from adapt.rsr.task.navigation import Navigation
from adapt.rsr.task.task import Task

__all__ = ["TASKS", "Manipulation", "Navigation", "Task"]

TASKS = {task.name: task for task in (Navigation, Manipulation)}
