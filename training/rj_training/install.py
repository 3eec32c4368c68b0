"""Says what to install when the light install is asked for more than it has."""

import contextlib
from collections.abc import Iterator

LEFT_OUT = {
    "onnxscript",
    "sb3_contrib",
    "stable_baselines3",
    "tensorboard",
    "torch",
}


class LightInstallError(ModuleNotFoundError):
    """A library that only the full install has is missing."""


@contextlib.contextmanager
def needs_everything() -> Iterator[None]:
    """For code that may import what the light install leaves out."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (name := (error.name or "").partition(".")[0]) not in LEFT_OUT:
            raise
        raise LightInstallError(
            f"This needs {name}, which the light install leaves out. "
            "To add everything, in the project's folder, run: pip install .",
            name=name,
        ) from None
