"""Compiling plain Python methods. Nothing else in `agents` knows Numba."""
