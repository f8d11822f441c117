"""Chooses how a kernel's points and loops map to a GPU's threads, and rewrites the kernel to match."""

from kcc.schedule.choose import choose_schedules, fallback_schedule, plain_schedule
from kcc.schedule.plan import Condition, Schedule
from kcc.schedule.points import apply_schedule

__all__ = ["Condition", "Schedule", "apply_schedule", "choose_schedules", "fallback_schedule", "plain_schedule"]
