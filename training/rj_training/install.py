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


@contextlib.contextmanager
def needs_everything() -> Iterator[None]:
    """For code that may import what the light install leaves out."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (name := (error.name or "").partition(".")[0]) not in LEFT_OUT:
            raise
        from rj_env.errors import not_installed

        raise not_installed("This", name) from None
