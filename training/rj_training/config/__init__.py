"""From YAML, dicts and overrides to checked settings, for runs and benchmarks alike."""

from rj_training.config.checking import keys_of, validated
from rj_training.config.reading import Overrides, Source, overridden, preset_name, presets, read
from rj_training.config.sections import differences, flat, merged, nested

__all__ = [
    "Overrides",
    "Source",
    "differences",
    "flat",
    "keys_of",
    "merged",
    "nested",
    "overridden",
    "preset_name",
    "presets",
    "read",
    "validated",
]
