"""`python -m gym_randomwalk` is the `randomwalk` command."""

if __name__ == "__main__":
    from gym_randomwalk.experiments.cli import app

    app(prog_name="randomwalk")
