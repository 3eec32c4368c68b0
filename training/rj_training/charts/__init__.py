"""Every picture, in one style."""

from rj_training.charts.payoffs import draw_payoffs
from rj_training.charts.runs import plot_runs

__all__ = ["draw_payoffs", "plot_runs"]
