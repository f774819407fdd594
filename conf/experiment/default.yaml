# @package _global_
# The settings of the dataclasses, unchanged.
