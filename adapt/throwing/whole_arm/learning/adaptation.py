"""The loop for a whole arm: each trial becomes a checked command, which its context keeps."""

from copy import replace

import numpy as np

from adapt.errors import SimadaptError
from adapt.methods import ModelMethod
from adapt.skills.interfaces import Batch
from adapt.throwing.ballistics import fly
from adapt.throwing.whole_arm.learning.belief import WholeArmBelief
from adapt.throwing.whole_arm.learning.policy import WholeArmPolicy
from adapt.tuning.loop import Adaptation, Trials


class WholeArmAdaptation(Adaptation):
    """Targets and landings are (x, y, z) in the model's frame. Methods see them as goals."""

    start: WholeArmPolicy

    def policy(self) -> WholeArmPolicy:
        if not self.learned_from:
            return self._acting
        return replace(super().policy(), throws=self.start.throws + self.learned_from)

    def belief(self) -> WholeArmBelief:
        return super().belief()  # type: ignore[return-value]

    def judges_start(self) -> WholeArmPolicy:
        return self.start.planned()

    def prepared(self, batch: Batch) -> Trials:
        """A throw that is not safe is drawn towards the one at the middle of the targets."""
        policy, contexts = self._acting, []
        latents, (middle,) = batch.latents.copy(), policy.latents(policy.goals.centre[None])
        for latent, goal in zip(latents, batch.goals, strict=True):
            for kept in (0.9, 0.7, 0.5, 0, None):
                try:
                    motion, opens = policy.throw(latent, goal[2])
                    break
                except SimadaptError:
                    if kept is None:
                        raise
                    latent[:] = middle + kept * np.nan_to_num(latent - middle)
                    if not policy.networks:
                        latent[2] = goal[2]
            contexts.append([opens, *motion.points.ravel()])
        return Trials(self.start.workspace.targets.points(batch.goals), latents, np.array(contexts))

    def seen(self, rows: slice) -> tuple[Batch, np.ndarray]:
        """Each landing is moved along its arc to its target's height, where methods ask for it."""
        if self.method is self._judge:
            return self.judged(rows)
        trials, landings = self.done[rows], self.outcomes[rows]
        launches, goals_of = self.start.launches(trials), self.start.workspace.targets.goals_of
        moves = fly(*launches, trials.goals[:, 2]) - fly(*launches, landings[:, 2])
        batch = Batch(goals_of(trials.goals), trials.latents)
        return batch, goals_of(landings + np.nan_to_num(moves))

    def judged(self, rows: slice) -> tuple[Batch, np.ndarray]:
        trials, goals_of = self.done[rows], self.start.workspace.targets.goals_of
        latents = np.hstack([self.start.aimed(trials.goals), trials.context])
        return Batch(goals_of(trials.goals), latents), goals_of(self.outcomes[rows])

    @property
    def _acting(self) -> WholeArmPolicy:
        """The start policy, in the form whose latent vectors the method gives."""
        return self.start.planned() if isinstance(self.method, ModelMethod) else self.start
