"""The Gymnasium environment for one game."""

from typing import Any, SupportsIndex

import gymnasium
from gymnasium.error import ResetNeeded

from rj_env.bots import BotLike, Pool
from rj_env.engine.batch import DEFAULT_MAX_ROLLS, Batch
from rj_env.engine.stepping import FORFEITED, OVER, TRUNCATED
from rj_env.envs import conventions, rendering
from rj_env.envs.conventions import RESET_OPTIONS, Seeded
from rj_env.envs.opponents import Opponents, WithOpponent
from rj_env.envs.options import read_options
from rj_env.errors import checked_seed
from rj_env.game import Position
from rj_env.game.arrays import Flags
from rj_env.game.dice import DiceLike
from rj_env.game.families import Family, RulesLike
from rj_env.game.observation import Floats
from rj_env.game.rules import DEFAULT_DICE

Info = dict[str, Any]


class RoughJusticeEnv(Seeded, WithOpponent, gymnasium.Env[Floats, SupportsIndex]):
    """Rough Justice against an opponent that moves inside `step`.

    Observation: 112 floats from the learner's side, the same for every number of dice. `show_rules` adds 16.

    Actions: 48, as `kind * 12 + die * 6 + (face - 1)`. The kinds are place, stack on the learner's square, stack on
    the other side's, and roll; die is 0 for the learner's colour. `info["action_mask"]` (int8) and `action_masks()`
    (bool) mark the legal ones.

    Reward: "margin" pays the final margin at the end, "dense" each step's change in margin, and "win" +1, 0 or −1.
    The first dense reward includes the margin that was on the board, so that the sum is the final margin.

    End: terminated when a colour is out, or on an illegal action, which forfeits by 400 points (−2 for "win") unless
    `illegal="raise"`. Truncated, with no final reward, after `max_rolls` rolls in a row. The last `info` also has
    "margin" and "illegal_action".

    `dice` is a number, a handicap such as "10v12" with the learner's first, or a range such as "4..12". `seat` is
    "random", "first", "second", "white" or "black". If a side has one die, a game that the opponent ends with its
    opening move is dealt again.

    `rules` is a `Rules`, its text, a list of them or a family's name. Each game draws one.

    With a `series` above 1, an episode is that many games under one draw of the rules and against one member of a
    pool. Each pays as it would alone, and the step that ends one gives the learner's first turn of the next.
    `info["game"]` numbers them from 0, and the last "margin" is their sum. A truncation ends the series, and a forfeit
    gives up every game that is left.

    Options of `reset`, for that episode: "position" starts there, by its own rules and with the learner to move, and
    "dice" and "rules" stand in for the environment's.
    """

    metadata = conventions.METADATA.copy()

    def __init__(
        self,
        opponent: BotLike | Pool = "random",
        dice: DiceLike = DEFAULT_DICE,
        reward: str = "margin",
        seat: str = "random",
        illegal: str = "forfeit",
        max_rolls: int = DEFAULT_MAX_ROLLS,
        render_mode: str | None = None,
        rules: RulesLike = None,
        show_rules: bool = False,
        series: int = 1,
    ) -> None:
        self.action_space = conventions.action_space()
        self.render_mode = conventions.checked_render_mode(render_mode)
        self._opponents = Opponents(opponent)
        self._batch = Batch(
            1,
            self._opponents,
            same_step=False,
            dice=dice,
            reward=reward,
            seat=seat,
            illegal=illegal,
            max_rolls=max_rolls,
            rules=rules,
            show_rules=show_rules,
            series=series,
        )
        self.observation_space = conventions.observation_space(self._batch.observation_size)
        self._playing = False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        position, dice, rules = read_options(options, *RESET_OPTIONS)
        seed = None if seed is None else checked_seed(seed)
        observed, mask, _ = self._reset_batch(seed, position, dice, None if rules is None else Family.read(rules))
        self._playing = True
        if self.render_mode == "human":
            self.render()
        return observed, {"action_mask": mask} | ({"game": 0} if self._batch.series > 1 else {})

    def step(self, action: SupportsIndex) -> tuple[Floats, float, bool, bool, Info]:
        if not self._playing:
            raise ResetNeeded("Call reset: no game is being played.")
        observed, mask, reward, ending, margin = self._batch.step_one(action)

        info: Info = {"action_mask": mask}
        if self._batch.series > 1:
            info["game"] = int(self._batch.games["game"][0])
        if ending:
            self._playing = False
            info["margin"], info["illegal_action"] = margin, ending == FORFEITED
        if self.render_mode == "human":
            self.render()
        return observed, float(reward), ending >= OVER, ending == TRUNCATED, info

    def action_masks(self) -> Flags:
        """The legal actions, bool [48]. Never empty: once the game is over, all are marked."""
        return self._batch.masks()[0]

    @property
    def opponent_index(self) -> int:
        """Which of the pool's `members` this game is against; −1 if that one has left the pool. 0 for a lone bot."""
        return int(super().opponent_index[0])

    @property
    def position(self) -> Position:
        return Position(self._batch.positions()[0])

    @property
    def colour(self) -> int:
        """The learner's colour in this game: 0 for White, 1 for Black."""
        return int(self._batch.games["seat"][0])

    def render(self) -> Any:
        return rendering.render(self.position, self.render_mode)

    def close(self) -> None:
        """End any program that plays as the opponent."""
        self._opponents.close()
