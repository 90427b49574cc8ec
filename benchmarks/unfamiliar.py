"""Quality on raw exports, fuzzy joins and odd shapes, by the suite in ../shared/bench."""

import subprocess
import sys

from harness import shared

if __name__ == "__main__":
    parts = ["em", "exports", "joins", "clutter", "shapes", "cases", "rules"]
    subprocess.run([sys.executable, shared("bench", "suite.py"), *parts], check=True)
