"""Policies that choose streams. No choice can change a result."""

from ._api import publish as _publish
from .ops.policies import Dataflow, Policy, RoundRobin, SingleStream

__all__ = ["Dataflow", "Policy", "RoundRobin", "SingleStream"]
_publish(__name__, map(globals().get, __all__))
