"""Tools that try to break the runtime. `docs/development.md` has their commands."""
