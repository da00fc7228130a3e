"""python -m kiln doctor"""

import argparse
import sys

from kiln import __version__, _core


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m kiln")
    parser.add_argument("--version", action="version", version=f"Kiln {__version__}")
    doctor = parser.add_subparsers(required=True, metavar="doctor").add_parser(
        "doctor", help="try every back end, device and library, and say why any does not work"
    )
    doctor.add_argument("--json", action="store_true", help="print JSON, for a bug report")
    doctor.add_argument(
        "--require",
        nargs="+",
        action="extend",
        default=[],
        type=str.lower,
        choices=["cpu", "cuda", "opencl"],
        help="exit with status 1 unless these back ends work",
    )
    options = parser.parse_args()
    try:
        report, working = _core.diagnose(options.json)
    except RuntimeError as error:
        print(error, file=sys.stderr)
        return 1
    sys.stdout.buffer.write(report)
    missing = [name for name in options.require if name not in working]
    for name in missing:
        print(f"kiln: {name} is required, and does not work", file=sys.stderr)
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main())
