# Generated from call_order.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Keeps opaque work in its place when a policy spreads the work around it over streams.

Opaque work, such as a launch with a bare pointer, may touch memory that its accesses do not list.
With no policy it would share one stream with its neighbours, and so be in order with them.

One imaginary byte stands for all memory. Work under a policy reads it, and opaque work there writes
it. Opaque work on the default stream updates it atomically, which orders that with a policy's work
and with nothing else. The usual history then gives the waits.
"""
