"""Policies that choose streams. No choice can change a result."""

from .ops.policies import Dataflow, Policy, RoundRobin, SingleStream

__all__ = ["Dataflow", "Policy", "RoundRobin", "SingleStream"]
