"""The commands. Each module here has a Typer `app`, which `cli.main` takes in."""
