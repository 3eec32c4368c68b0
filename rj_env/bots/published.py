"""Moved to `learned`."""

from rj_env.bots.learned import check_published, refuse_other_rules

__all__ = ["check_published", "refuse_other_rules"]
