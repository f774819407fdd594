"""Importing this gives Hydra the choices of `task=`."""

from hydra.core.config_store import ConfigStore

from adapt.rsr.task import Manipulation, Navigation

for _task in (Navigation, Manipulation):
    ConfigStore.instance().store(group="task", name=_task.name, node=_task, replace=True)
