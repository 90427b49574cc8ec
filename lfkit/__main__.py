"""``python -m lfkit`` is the ``lfkit`` command."""

from lfkit.cli import main

if __name__ == "__main__":
    main()
