"""Print the figures of matching without labels. This takes about an hour, and wants a quiet machine."""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    for script in (
        "unfamiliar",
        "overlap",
        "narrow",
        "written_rules",
        "constants",
        "matching",
        "deepmatcher",
        "scale",
        "interfaces",
    ):
        subprocess.run([sys.executable, Path(__file__).with_name(f"{script}.py")], check=True)
