import os

# The tests' arrays are small, and on a busy machine the threads of BLAS and torch mostly wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
