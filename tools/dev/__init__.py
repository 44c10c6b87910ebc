"""The commands behind ./dev. They run on the toolchain's Python."""
