from functools import partial

from rj_env.bots import load_bot

load_any_bot = partial(load_bot, trusted=True)
