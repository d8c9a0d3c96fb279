"""The `ttmrf` command."""

import argparse
import os
import sys
from pathlib import Path

from streamlit.web import cli

from ttmrf_core import teaching
from ttmrf_core.teaching.shelf import FOLDERS_VARIABLE


def main() -> None:
    """Run the dashboard from any folder."""
    parser = argparse.ArgumentParser(
        "ttmrf",
        description="Start the dashboard.",
        epilog="All other arguments go to Streamlit; see streamlit run --help.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--lectures", metavar="FOLDER", type=_folder, action="append", default=[], help="also list the lectures here"
    )
    parser.add_argument("--check", metavar="FILE", nargs="+", help="run every step of these lectures, and exit")
    ours, others = parser.parse_known_args()
    if ours.check:
        sys.exit(max([_check(file) for file in ours.check]))
    os.environ[FOLDERS_VARIABLE] = os.pathsep.join(filter(None, [os.environ.get(FOLDERS_VARIABLE), *ours.lectures]))
    package = Path(__file__).parents[1]
    in_wheel = package / "_app" / "app.py"
    script = in_wheel if in_wheel.exists() else package.parent / "app.py"
    sys.argv = ["streamlit", "run", str(script), *others]
    cli.main(prog_name="streamlit")


def _folder(text: str) -> str:
    folder = Path(text).expanduser()
    if not folder.is_dir():
        advice = "; give the folder that holds it" if folder.exists() else ""
        raise argparse.ArgumentTypeError(f"{text} is not a folder{advice}")
    return str(folder.resolve())


def _check(file: str) -> int:
    try:
        faults = teaching.verify(teaching.load_lecture(file))
    except teaching.LectureError as error:
        faults = [str(error)]
    report = "\n".join(faults) or f"{file}: every step runs, and every check holds"
    print(report.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
    return 1 if faults else 0
