"""Where the `tickwright` command starts, also as `python -m tickwright`."""

import sys


def start() -> None:
    try:
        from tickwright.cli import main
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
    main(prog_name="tickwright")


if __name__ == "__main__":
    start()
