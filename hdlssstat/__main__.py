"""`python -m hdlssstat` is the `hdlssstat` command."""

import sys

from hdlssstat.cli import main

if __name__ == "__main__":
    sys.exit(main())
