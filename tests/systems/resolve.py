"""Shows that the package installs, with nothing to compile, on each system that it claims.

It only resolves: `make test-resolve` runs it, with the path of uv as its argument.
"""

import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROJECT = Path(__file__).parents[2] / "pyproject.toml"
SYSTEMS = ("manylinux_2_28", "apple-darwin", "unknown-linux-musl")
PYTHONS = ("3.11", "3.12", "3.13", "3.14")


def resolve(uv, platform, python, *flags):
    """Each package's version. No marker can tell musl, so there the user leaves onnxruntime out."""
    done = subprocess.run(
        [
            *(uv, "pip", "compile", PROJECT, "--quiet", "--extra=llm", *flags),
            *("--no-header", "--no-annotate", "--excludes=-"),
            *(f"--python-platform={platform}", f"--python-version={python}"),
        ],
        input="onnxruntime\n" if "musl" in platform else "",
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "13.0"},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{platform}, Python {python}:\n{done.stderr}")
    return dict(line.split()[0].split("==") for line in done.stdout.splitlines())


def check(uv, system, machine, python):
    platform = f"{machine}-{system}"
    # The one package that is compiled anywhere, as the manual says.
    built = ["--no-binary=tree-sitter"] if platform == "aarch64-unknown-linux-musl" else []
    wheels = resolve(uv, platform, python, "--only-binary=:all:", *built)
    # An installer takes the newest version even if it must compile it.
    if compiled := resolve(uv, platform, python).items() - wheels.items():
        sys.exit(f"{platform}, Python {python} would compile {sorted(compiled)}")
    runtime = wheels.get("onnxruntime")
    if not runtime and "musl" not in system and (system, python) != ("apple-darwin", "3.14"):
        sys.exit(f"{platform}, Python {python} has lost search by meaning")
    return f"{platform:28} {python}  {f'onnxruntime {runtime}' if runtime else 'keywords only'}"


def main(uv):
    cases = itertools.product(SYSTEMS, ("x86_64", "aarch64"), PYTHONS)
    with ThreadPoolExecutor(8) as pool:  # The time goes in waiting for the index.
        for line in pool.map(lambda case: check(uv, *case), cases):
            print(line, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
