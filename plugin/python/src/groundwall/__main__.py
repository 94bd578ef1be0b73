"""Print an agent's tools for `groundwall pin`."""

import argparse
import contextlib
import json
import pkgutil
import sys

from ._export import export_tools


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m groundwall", description=__doc__)
    parser.add_argument("tools", metavar="MODULE:NAME", help="a list or dict of tools, or an Agents SDK agent")
    name = parser.parse_args().tools
    try:
        with contextlib.redirect_stdout(sys.stderr):  # what the module prints is no part of the list
            exported = export_tools(pkgutil.resolve_name(name))
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        parser.exit(2, f"error: {name}: {error}\n")
    print(json.dumps(exported, indent=2))


if __name__ == "__main__":
    main()
