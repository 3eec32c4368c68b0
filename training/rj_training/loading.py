"""`load_bot` for code that may import torch, which takes seconds, so that only those who need it wait."""

import os

from rj_env.bots import Bot, BotLike, load_bot


def load_any_bot(source: BotLike, seed: int = 0) -> Bot:
    """As `load_bot`, but an SB3 model or its `.zip` becomes a network where it can."""
    name = os.fspath(source).strip() if isinstance(source, str | os.PathLike) else ""
    path = name.removesuffix("@sample")
    if not (hasattr(source, "policy_class") or path.lower().endswith(".zip")):
        return load_bot(source, seed)
    from rj_training.sb3 import as_bot

    bot = as_bot(path or source)  # type: ignore[arg-type]
    return load_bot(bot.named(bot.name, seed), seed, sample=path != name)
