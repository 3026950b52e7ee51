"""The DataModules that every dataset and every view of one is built on."""

from sigsift.data.module.base import FrameDataModule, Part
from sigsift.data.module.stored import StoredDataModule
from sigsift.data.module.views import View

__all__ = ["FrameDataModule", "Part", "StoredDataModule", "View"]
