"""The contract that a model keeps, the registry of users' models, and learners for any kind."""

from winnow.models.model import LEVELS, Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats

__all__ = ["LEVELS", "Arrays", "Floats", "Model", "Samples"]
