"""Exact values, for small games and for endgames."""

from rj_env.solver.solutions import Solution, move_values, solve, solve_opening

__all__ = ["Solution", "move_values", "solve", "solve_opening"]
