"""An architecture as a value that can be hashed, sent to a worker and saved."""

import importlib
import inspect
from typing import Any, Self

import torch

from sigsift.errors import UserError
from sigsift.models.classifier import Classifier, Task
from sigsift.source import NOT_DECIDING, code_digest


class Architecture:
    """A `Classifier` subclass with its options, as in `Architecture(McResNet, stacks=3)`."""

    def __init__(self, kind: type[Classifier], /, **options: Any) -> None:
        try:
            given = inspect.signature(kind).bind(None, **options)
        except TypeError as error:
            raise UserError(f"The options do not suit the model {kind.__name__}: {error}.") from error
        given.apply_defaults()
        self.kind, self.options = kind, dict(list(given.arguments.items())[1:])

    def build(self, task: Task) -> Classifier:
        model = self.kind(task, **self.options)
        return model.to(memory_format=torch.channels_last)

    @property
    def code(self) -> str:
        """A digest of the code of the model and its transform."""
        own: list[type] = [base for base in self.kind.__mro__ if issubclass(base, Classifier)]
        return code_digest(*own, skip=NOT_DECIDING)

    def to_json(self) -> dict[str, Any]:
        return {"_target_": f"{self.kind.__module__}.{self.kind.__qualname__}", **self.options}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        """The reverse of `to_json`. It imports the named module, so `Run.open` checks that first."""
        options = dict(saved)
        target = str(options.pop("_target_"))
        module, _, name = target.rpartition(".")
        try:
            kind = getattr(importlib.import_module(module), name)
        except (ImportError, AttributeError, ValueError, TypeError) as error:
            raise UserError(
                f"Cannot import the model {target}: {error}. Put its module on PYTHONPATH."
            ) from error
        if not (isinstance(kind, type) and issubclass(kind, Classifier)):
            raise UserError(f"{target} is not a subclass of sigsift's Classifier.")
        return cls(kind, **options)
