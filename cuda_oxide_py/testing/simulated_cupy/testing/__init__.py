"""`cupy.testing`, which suites import to write their tests at all."""

from typing import Any

from . import assertions, comparisons, inputs, loops, marks

NAMES: dict[str, Any] = {
    name: getattr(module, name)
    for module in (assertions, comparisons, inputs, loops, marks)
    for name in module.__all__
}
