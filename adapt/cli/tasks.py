"""Importing this gives Hydra the choices of `task=`."""

from hydra.core.config_store import ConfigStore

from adapt.rsr.task import TASKS

for _task in TASKS.values():
    ConfigStore.instance().store(group="task", name=_task.name, node=_task, replace=True)
