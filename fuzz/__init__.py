"""Fuzzers for everything that reads what a user brings, and a sweep of every view's settings. See docs/limits.md."""
