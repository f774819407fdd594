"""A whole arm's policy: from a target to a checked command."""

from copy import replace
from dataclasses import asdict, astuple, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from adapt.errors import SimadaptError
from adapt.learning.boxes import Box, Field
from adapt.learning.codecs import Codec, packed, stored_codec, stored_network
from adapt.learning.network import Network
from adapt.skills.interfaces import Batch
from adapt.storage import Stored, save_stored
from adapt.throwing.whole_arm.learning import primitives
from adapt.throwing.whole_arm.learning.aiming import WholeArmAiming
from adapt.throwing.whole_arm.planning.planner import Task
from adapt.throwing.whole_arm.planning.release import Conditions, Motion
from adapt.throwing.whole_arm.planning.repertoire import Repertoire
from adapt.throwing.whole_arm.planning.safety import arm_fault, fault
from adapt.throwing.whole_arm.planning.spline import POINTS
from adapt.throwing.whole_arm.servos import Servos
from adapt.tuning.loop import Trials

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Networks:
    """The paper's pipeline: goal -> DNN2 -> decoder -> a DMP for each joint."""

    region: Box
    codec: Codec
    mapper: Network
    kinematic_mapper: Network
    """DNN2 as pretrained, before any adaptation."""


@dataclass(frozen=True)
class WholeArmPolicy:
    """It plans each throw for the world as it believes it to be.

    Its latent vectors are then an aim (3) and the `Conditions` (4) to plan for. With `networks`
    it is a `MapperPolicy` instead, whose latent vectors are the codec's and a turn.
    """

    workspace: Repertoire
    servos: Servos
    conditions: Conditions
    guessed_delay_s: float
    """The user's first guess of the gripper's delay."""
    lag_doubt: float = 0.3
    """The standard deviation of `conditions.lag_share`."""
    throws: int = 0
    """How many throws it has learned from."""
    fields: dict[str, Field] = field(default_factory=dict)
    """Any of, in metres over the goals: `shift_x` and `shift_y`, from a target to its aim, which
    make up for what the plan does not know; and `expected_error`."""
    networks: Networks | None = None

    plane_y = None
    """Its throws are not bound to a plane."""

    @property
    def goals(self) -> Box:
        return self.workspace.targets.goals

    def shifts(self, goals: np.ndarray) -> np.ndarray:
        """(N, 3) what is added to the targets of `goals` to aim at them."""
        shifts = np.zeros(goals.shape)
        for axis, name in enumerate(("shift_x", "shift_y")):
            shifts[:, axis] = self.fields[name](goals) if name in self.fields else 0
        return shifts

    def latents(self, goals: np.ndarray) -> np.ndarray:
        if self.networks:
            return self.mapper(self.inputs(goals))
        return self.aimed(self.workspace.targets.points(goals) + self.shifts(goals))

    def aimed(self, aims: np.ndarray) -> np.ndarray:
        """(N, 7) the latent vectors of planned throws at `aims` (N, 3)."""
        return np.hstack([aims, np.tile(astuple(self.conditions), (len(aims), 1))])

    def throw(
        self, latent: np.ndarray, height: float, entry_deg: float = 0.0, afresh: bool = False
    ) -> tuple[Motion, float]:
        """The checked throw of a `latent` vector (L,), and when its gripper is commanded to open.

        It lands at `height`. `entry_deg` and `afresh` are as for `Task` and `Repertoire.throw`.
        """
        workspace, planner = self.workspace, self.workspace.planner
        if not self.networks:
            task = Task(latent[:3], Conditions(*latent[3:].tolist()), entry_deg)
            motion = workspace.throw(task, self.servos, afresh)
            return motion, planner.spline.free_s - task.conditions.delay_s
        (points,) = self.decode(latent[None])
        motion = self.motion(planner.within_limits(points))
        (aim,) = motion.landings(np.array([planner.spline.free_s]), height, self.conditions)
        task = Task(aim, self.conditions, max(entry_deg, workspace.entry_deg))
        if cause := fault(planner, motion, task):
            if not np.isfinite(aim).all():
                raise SimadaptError(f"this throw is not safe: {cause}")
            # The networks know no limits. A planned throw that lands in the same place keeps them.
            motion = workspace.throw(task, self.servos, afresh)
        return motion, planner.spline.free_s - self.conditions.delay_s

    def throw_at(self, target: np.ndarray, **options: Any) -> tuple[Motion, float]:
        """`throw`, at a `target` (3,) in metres."""
        (latent,) = self.latents(self.workspace.targets.goals_of(target[None]))
        return self.throw(latent, target[2], **options)

    def motion(self, points: np.ndarray) -> Motion:
        """What the arm is believed to do under the command `points` (POINTS, J)."""
        return Motion(self.workspace.arm, self.workspace.planner.spline, self.servos, points)

    def arm_fault(self, motion: Motion) -> str | None:
        """The first limit of the arm that `motion` breaks, or the first thing that it nears."""
        return arm_fault(self.workspace.planner, motion)

    def executed(self, context: np.ndarray) -> tuple[Motion, float]:
        """A trial's throw, from its `context`: the time to open, and then the command."""
        return self.motion(context[1:].reshape(POINTS, -1)), float(context[0])

    def launches(self, trials: Trials) -> tuple[np.ndarray, np.ndarray]:
        """The ball's planned position and velocity (N, 3) as it comes free in `trials`."""
        return self.workspace.launches(trials.context[:, 1:].reshape(len(trials), POINTS, -1))

    def expected_error(self, targets: np.ndarray) -> np.ndarray | None:
        """How far from (x, y, z) `targets` its aim is expected to be, if its method can tell."""
        if "expected_error" not in self.fields:
            return None
        return self.fields["expected_error"](self.workspace.targets.goals_of(targets))

    def expected_scatter(self, motion: Motion, height: float) -> float:
        """How far single throws of `motion` are expected to land from their mean, in metres.

        It counts the gripper's jitter, and what is not known of its delay and of the lag.
        """
        shares = self.conditions.lag_share + np.sqrt(3) * self.lag_doubt * np.array([-1, 0, 1])
        scatters = [motion.scatter(height, replace(self.conditions, lag_share=s)) for s in shares]
        return float(np.sqrt(np.average(np.square(scatters), weights=[1, 4, 1])))

    def aiming(self) -> WholeArmAiming:
        return WholeArmAiming(self.planned())

    def planned(self) -> WholeArmPolicy:
        """The policy without its networks."""
        return replace(self, networks=None) if self.networks else self

    def unadapted(self) -> WholeArmPolicy:
        """The policy as it was before any throw."""
        networks = self.networks and replace(self.networks, mapper=self.networks.kinematic_mapper)
        servos, delay_s = Servos.of(self.workspace.arm), self.guessed_delay_s
        return WholeArmPolicy(
            self.workspace, servos, Conditions(delay_s), delay_s, networks=networks
        )

    @property
    def mapper(self) -> Network:
        return self._networks.mapper

    @property
    def region(self) -> Box:
        return self._networks.region

    def inputs(self, goals: np.ndarray) -> np.ndarray:
        return self.region.normalise(goals)

    def reached(self, batch: Batch, outcomes: np.ndarray) -> np.ndarray:
        return outcomes

    def decode(self, latents: np.ndarray) -> np.ndarray:
        """The commands (N, POINTS, J) of the codec's `latents`, before any limit is kept."""
        return primitives.commands_of(self.workspace, self._networks.codec, latents)

    def with_mapper(self, mapper: Network) -> WholeArmPolicy:
        return replace(self, networks=replace(self._networks, mapper=mapper))

    @property
    def _networks(self) -> Networks:
        if self.networks is None:
            raise SimadaptError(
                "this method trains DNN2, and the policy that it starts from has none: leave "
                "start= out, or choose methods=[gauss_newton]"
            )
        return self.networks

    def save(self, folder: Path) -> None:
        meta, arrays = self.workspace.packed()
        parts: dict[str, Any] = {}
        if self.networks:
            parts = vars(self.networks.codec) | vars(self.networks)
        sizes, weights = packed(parts)
        meta |= {"servos": asdict(self.servos), "conditions": asdict(self.conditions)} | sizes
        meta |= {key: getattr(self, key) for key in ("guessed_delay_s", "lag_doubt", "throws")}
        arrays |= weights | {name: table.values for name, table in self.fields.items()}
        save_stored(folder, "policy", FORMAT_VERSION, meta | {"fields": list(self.fields)}, arrays)

    @classmethod
    def from_stored(cls, meta: Stored, arrays: Stored) -> WholeArmPolicy:
        """From what `save` wrote."""
        workspace, servos = Repertoire.from_stored(meta, arrays), meta.read("servos", Servos)
        if {len(part) for part in astuple(servos)[:4]} != {len(workspace.arm.joints)}:
            raise meta.damaged("servos", "do not fit the arm")
        networks = None
        if meta.read("sizes", dict):
            mappers = (stored_network(meta, arrays, key) for key in ("mapper", "kinematic_mapper"))
            networks = Networks(Box(*arrays["region_box"]), stored_codec(meta, arrays), *mappers)
        goals = workspace.targets.goals
        return cls(
            workspace,
            servos,
            meta.read("conditions", Conditions),
            meta.read("guessed_delay_s", float),
            meta.read("lag_doubt", float),
            meta.read("throws", int),
            {name: Field(goals, arrays[name]) for name in meta.read("fields", list[str])},
            networks,
        )
