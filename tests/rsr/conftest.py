from dataclasses import dataclass

import pytest

from adapt.rsr.task import Manipulation, Navigation


@pytest.fixture(params=[Navigation, Manipulation], ids=["navigation", "manipulation"])
def task(request):
    return request.param()


@pytest.fixture(scope="session")
def worlds():
    """The stand-in world of each task, by the task's name."""
    from adapt.rsr.worlds.config import WorldConfig
    from adapt.rsr.worlds.world import World

    return {t.name: World(t(), WorldConfig(), seed=7) for t in (Navigation, Manipulation)}


@pytest.fixture
def world(worlds, task):
    return worlds[task.name]


@pytest.fixture
def true_masks():
    """Makes a segmenter that cheats, so that what follows it is tested with no training."""

    @dataclass
    class TrueMasks:
        world: object
        episode: object
        truth: object

        @property
        def classes(self):
            return self.world.classes

        def __call__(self, frame, camera):
            return self.world.true_mask(self.episode, self.truth)

    return TrueMasks
