"""`evaluate.load` runs the file that has its folder's name, and takes the first metric in it."""

from hf_icd.metrics.modules import IcdF1

__all__ = ["IcdF1"]
