"""`python -m tickwright` is the `tickwright` command."""

from tickwright.cli import main

if __name__ == "__main__":
    main(prog_name="tickwright")
