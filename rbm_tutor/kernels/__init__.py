"""The samplers again, compiled by numba for the CPU. They follow the same transition rules.

Start with ``gibbs.py`` or ``metropolis.py``. Both compute on 64 numbers at a time (``lanes.py``),
draw from one generator (``philox.py``) and share their chains among threads (``threads.py``).
These files import numba, so they are loaded only once ``kernels/backend.py`` has chosen them.
"""
