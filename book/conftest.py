"""When pytest runs the chapters, a claim that fails is an error and not a note."""

import os

os.environ["RBM_TUTOR_STRICT"] = "1"
