"""The simulation as a Gymnasium environment. Importing this registers both tasks."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from adapt.rsr.scene import Scene
from adapt.rsr.simulation import Problems, Simulation, SimulationConfig
from adapt.rsr.simulation.synthetic import synthetic_picture
from adapt.rsr.task import TASKS, Task


class ReachEnv(gymnasium.Env):
    """One copy of the simulation of `scene`, a `Scene` or its folder; by default an empty one."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        task: Task,
        scene: Scene | Path | str | None = None,
        config: SimulationConfig | None = None,
        render_mode: str | None = None,
    ) -> None:
        if isinstance(scene, Path | str):
            scene = Scene.load(Path(scene))
        scene = scene or Scene.empty(task.grid)
        config, rng = config or SimulationConfig(), np.random.default_rng(0)
        self.simulation = Simulation(
            Problems.around(scene, task, config.layouts, rng), config, 1, rng
        )
        self.observation_space, self.action_space = self.simulation.spaces()
        self.render_mode = render_mode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.simulation.rng = self.np_random
        self.simulation.reset(np.arange(1))
        return self.simulation.observe()[0], {"blocked": bool(self.simulation.blocked[0])}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        (reward,), (arrived,), (cut,) = self.simulation.step(np.asarray(action)[None])
        info = {"is_success": bool(arrived and not self.simulation.touched[0])}
        return self.simulation.observe()[0], float(reward), bool(arrived), bool(cut), info

    def render(self) -> Any:
        return synthetic_picture(self.simulation.situation, 240) if self.render_mode else None


for _task in TASKS.values():
    gymnasium.register(
        f"simadapt/{_task.__name__}-v0", f"{__name__}:ReachEnv", kwargs={"task": _task()}
    )
