"""Train a segmenter on your own labelled images.

  data=DIR      rgb/, label/ (index or palette PNG, or LabelMe JSON), classes.txt, and
                optionally depth/; files pair by name, and the label 255 is ignored
  camera=FILE   the calibration; with it and depth/, the network also sees height
  holdout=0.2   the fraction of the frames that is scored and not trained on
  model.network=small|vgg16  model.steps=900  model.width=320  seed=0
  +own_network._target_=my.Network   your own network; give it again wherever it is loaded

It prints each class's IoU, and shows the worst frames in report.html. `out` is then a
`segmenter=` for `rsr scene`.

  simadapt rsr segmenter data=my_frames camera=camera.yaml out=my_segmenter
"""

from dataclasses import dataclass
from pathlib import Path

from adapt.cli.own_network import OwnNetwork
from adapt.report import format_table
from adapt.rsr.survey.segmenter_training import FolderConfig, train_from_folder


@dataclass
class Config(FolderConfig, OwnNetwork):
    out: str | None = None


def run(config: Config, out: Path) -> float:
    review = train_from_folder(config, out, config.network_factory())
    print(review.summary, format_table(review.table), sep="\n")
    return review.mean_iou
