"""`python -m backprop_kit`, for where the command is not on the PATH."""

from backprop_kit.grader.cli import main

if __name__ == "__main__":
    main(prog_name="backprop-kit")
