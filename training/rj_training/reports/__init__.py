"""From stored runs to verdicts, tables and a report. Nothing here starts a run, or imports torch."""

from rj_training.reports.comparison import compare
from rj_training.reports.folder import Report

__all__ = ["Report", "compare"]
