"""Segmenters turn a frame into the paper's semantic image. Importing this loads no torch."""

from adapt.rsr.segmenters.config import SegmenterConfig
from adapt.rsr.segmenters.protocol import UNLABELLED, Segmenter

__all__ = ["UNLABELLED", "Segmenter", "SegmenterConfig"]
