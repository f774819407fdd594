"""Lightning, without its banners, logs and checkpoints."""

import logging
import warnings
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch.utils.data import DataLoader
from tqdm import tqdm

from adapt.errors import SimadaptError
from adapt.progress import progress


class _Progress(pl.Callback):
    def __init__(self, bar: tqdm) -> None:
        self.bar = bar

    def on_train_epoch_end(self, trainer: pl.Trainer, pl_module: pl.LightningModule) -> None:
        self.bar.update()


def full_batch(batch: Any) -> DataLoader:
    """A loader whose every epoch is this one batch."""
    dataset: Any = [batch]
    return DataLoader(dataset, batch_size=None)


def fit(
    module: pl.LightningModule,
    batches: Any,
    *,
    epochs: int,
    label: str,
    accelerator: str = "cpu",
    **trainer_options: Any,
) -> None:
    """Train `module` on a DataLoader, or on any iterable of batches, with one progress bar."""
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings(), progress(None, label, total=epochs) as bar:
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        if accelerator in ("cuda", "gpu") and not torch.accelerator.is_available():
            raise SimadaptError(f"accelerator={accelerator}, but torch finds no GPU")
        trainer = pl.Trainer(
            max_epochs=epochs,
            accelerator=accelerator,
            devices=1,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            callbacks=[_Progress(bar)],
            # One process trains, even inside a cluster job.
            plugins=[LightningEnvironment()],
            **trainer_options,
        )
        try:
            trainer.fit(module, batches)
        except SystemExit as stop:
            # Lightning turns Ctrl-C into an exit; callers expect the interrupt.
            raise KeyboardInterrupt from stop
