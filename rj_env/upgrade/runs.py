"""A run's config and its checkpoint.

1. Releases 1.0.0 to 1.2.0. A config lacks the keys that came later, and some that were off or None. A checkpoint of
   1.0.0 holds neither settings nor digests, and its `ppo` and `dqn` kept Stable-Baselines3's whole policy.
2. Release 1.2.0, for a run with other rules.
3. Release 2.0.0: every key.

A new key needs a new version, and the value that is the earlier behaviour. A changed default needs nothing.
"""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.numpy

from rj_env.errors import check_version
from rj_env.provenance import without_home

CONFIG_VERSION = 3
CHECKPOINT_VERSION = 3
RECORD_VERSION = 1
CURVES_VERSION = 1

_GAME = {"rules": None, "show_rules": False, "series": 1}
_LEARNER = {"optimiser": "adam", "start_from": None}
_SB3 = _LEARNER | _GAME | {"network": "mlp", "pool": {"sample": False}}
_NETWORK: dict[str, Any] = _GAME | {"start_from": None, "opponents": [], "opponent_weights": []}
_LACKING_BEFORE_3: dict[str, dict[str, Any]] = {
    "alphazero": _NETWORK,
    "dqn": _SB3,
    "ppo": _SB3,
    "ppo_two_seat": _NETWORK,
    "pqn": _NETWORK | {"epochs": 1},
    "pqn_original": _NETWORK,
    "td": _LEARNER | {"reward": "dense", "other_dice": ["1..24"], "grow_from": None, "ramp_up": False},
}
_POLICY_PARTS = {
    "mlp_extractor.policy_net.": "scoring.",
    "mlp_extractor.value_net.": "valuing.",
    "action_net.": "scores.",
    "value_net.": "value.",
    "q_net.q_net.": "",
}
_DIGEST_OF_NO_FILE = "e3b0c44298fc"


def upgrade_config(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that a run stored, with what it meant by each key that it lacks."""
    check_version("config", version := stored.get("version", 1), CONFIG_VERSION)
    values = dict(stored)
    if int(version) < 3:
        lacking = {"keep_bots": False} | _LACKING_BEFORE_3.get(str(stored.get("algorithm")), {})
        for key, old in copy.deepcopy(lacking).items():
            value = values.get(key, old)
            values[key] = old | value if isinstance(old, dict) and isinstance(value, dict) else value
        if values.get("algorithm") in ("ppo", "dqn"):
            values.setdefault("keep_values", values["network"] != "mlp")
    return values | {"version": CONFIG_VERSION}


def upgrade_checkpoint(stored: Mapping[str, Any]) -> dict[str, Any]:
    """With every key. None stands for settings or digests that it does not know."""
    check_version("checkpoint", stored["version"], CHECKPOINT_VERSION)
    checkpoint: dict[str, Any] = dict.fromkeys(["settings", "fingerprints", "code", "streams"])
    checkpoint |= {"only_weights": False, **stored}
    if checkpoint["settings"] is not None:
        checkpoint["settings"] = upgrade_config(checkpoint["settings"])
    if int(stored["version"]) < 3:
        checkpoint["curves"] = [{without_home(key): each for key, each in point.items()} for point in stored["curves"]]
        if checkpoint["fingerprints"] is not None:
            checkpoint["fingerprints"] = _comparable(checkpoint["fingerprints"])
        if checkpoint["code"] == _DIGEST_OF_NO_FILE:
            checkpoint["code"] = None
        if checkpoint["settings"] is None or checkpoint["settings"].get("algorithm") in ("ppo", "dqn"):
            checkpoint["state"] = _with_networks(stored["state"])
    return checkpoint | {"version": CHECKPOINT_VERSION}


def _comparable(digests: Mapping[str, str]) -> dict[str, str | None]:
    """Code in no file had no digest of its own, and that of a `module:callable` bot took in an older bot file."""
    unknown = {name for name in digests if ":" in name and not name.endswith(" in network")}
    return {
        without_home(name): None if name in unknown or digest == _DIGEST_OF_NO_FILE else digest
        for name, digest in digests.items()
    }


def _with_networks(state: Any) -> Any:
    """In place of the whole policy of `ppo` or `dqn`, and of their past selves' bot files."""
    if not (isinstance(state, dict) and state.keys() >= {"env", "observations", "starts"}):
        return state
    if policy := state.pop("policy", None):
        state["network"] = _renamed(policy, _POLICY_PARTS)
        if "buffer" in state:
            state["target"] = _renamed(policy, {"q_net_target.q_net.": "network."})
    scoring = [key for key in state["network"] if not key.startswith(("valuing.", "value."))]  # weight, bias, weight...
    for member in state["env"]["members"]:
        if member.get("bot") is not None:
            layers = safetensors.numpy.load(np.asarray(member.pop("bot")).tobytes())
            own = {key: layers[f"layers.{index // 2}.{key.rpartition('.')[2]}"] for index, key in enumerate(scoring)}
            member["weights"] = state["network"] | own
    return state


def _renamed(tensors: Mapping[str, Any], prefixes: Mapping[str, str]) -> dict[str, Any]:
    return {
        new + key.removeprefix(old): tensor
        for key, tensor in tensors.items()
        for old, new in prefixes.items()
        if key.startswith(old)
    }
