# Generated from polling.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""A launch that spins until somebody writes a flag. That write must not wait for it.

So the polled bytes get no record, and are held instead, which makes frees and reuse wait. Other
libraries' streams are waited for before the launch, but do not wait for it on the flag's account.
"""
