"""How this package compiles: the set-up of Numba, and the vector operations that it lacks."""
