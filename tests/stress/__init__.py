"""Tools that try to break the runtime. `docs/testing.md` has their commands."""
