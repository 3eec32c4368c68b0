"""torch modules from observations to scores and values, the optimisers that train them, and `freeze`."""

from rj_training.install import needs_everything

with needs_everything():
    from rj_training.networks.freezing import freeze

__all__ = ["freeze"]
