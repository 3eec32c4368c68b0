"""Goes when the benchmark has moved to `rj_env.own_code`."""

from rj_env.own_code import code_of
from rj_env.plugins import is_reference


def sources(reference: str) -> dict[str, bytes]:
    return code_of(reference).files if is_reference(reference) else {}
