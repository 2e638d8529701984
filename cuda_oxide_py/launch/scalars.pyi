# Generated from scalars.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Reads the usual numbers for both kinds of launch, with no Python.

`storage.elements` has the rules, and costs several launches. False from here leaves a value to it.
"""
