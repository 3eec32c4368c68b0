"""Exact values, for small games and for endgames."""

from rj_env.solver.solutions import Solution, solve, solve_opening

__all__ = ["Solution", "solve", "solve_opening"]
