"""Twins of the samplers and of the training step, compiled by numba for the CPU.

They follow the same rules as the torch code. Start with ``layers.py``, from which every RBM kernel
is built, or with ``metropolis.py``. Both compute on 64 numbers at a time (``lanes.py``), draw from
one generator (``philox.py``) and share their chains among threads (``threads.py``). These files
import numba, so they are loaded only once ``backend.py`` has chosen them.
"""
