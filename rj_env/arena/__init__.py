"""Measuring bots: matches, tournaments, regret and exploitability."""

from rj_env.arena.exploitability import BestResponse, best_response
from rj_env.arena.match import Match, play_match
from rj_env.arena.records import SavedGame, read_games
from rj_env.arena.regret import Mistake, Regret, measure_regret
from rj_env.arena.tournament import Rating, Tournament, play_tournament

__all__ = [
    "BestResponse",
    "Match",
    "Mistake",
    "Rating",
    "Regret",
    "SavedGame",
    "Tournament",
    "best_response",
    "measure_regret",
    "play_match",
    "play_tournament",
    "read_games",
]
