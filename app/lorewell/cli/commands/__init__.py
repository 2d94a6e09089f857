"""The commands. Each module here has a Typer `app`, which `cli.application` lists."""
