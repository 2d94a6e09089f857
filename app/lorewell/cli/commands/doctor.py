"""Checking an installation, and mending it."""

from typing import Annotated

import typer

from lorewell.cli.options import Json
from lorewell.cli.output import report
from lorewell_indexer.errors import LorewellError

app = typer.Typer()


@app.command()
def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Mend what can be mended safely.")] = False,
    as_json: Json = False,
) -> None:
    """Check the wiki, the service and each agent, and say what to mend."""
    from lorewell.cli.doctor import examine, mend, next_step

    mended, checks = mend() if fix else ([], examine())
    fixed = [_row(check.name, "fixed", check.message, check.advice) for check in mended]
    rows = [_row(check.name, check.status, check.message, next_step(check)) for check in checks]
    width = max(len(row["name"]) for row in fixed + rows)
    lines = []
    for row in fixed + rows:
        lines.append(f"{row['status']:7}  {row['name']:{width}}  {row['message']}")
        if row["advice"]:
            lines.append(f"{'':{width + 11}}{row['advice']}")
    problems = [row for row in rows if row["status"] == "problem"]
    report(as_json, {"ok": not problems, "checks": rows, "fixed": fixed}, lines)
    if problems:
        first = problems[0]
        raise LorewellError(f"Mend this first: {first['message']} {first['advice']}".strip())


def _row(name: str, status: str, message: str, advice: str) -> dict[str, str]:
    return {"name": name, "status": status, "message": message, "advice": advice}
