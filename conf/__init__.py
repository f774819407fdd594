"""Hydra configs, installed as `adapt.conf`. Hydra finds them only in a regular package."""
