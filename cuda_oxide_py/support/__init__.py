"""Locks, with blocks, call sites, tables and pictures. Private."""
