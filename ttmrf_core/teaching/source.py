"""From a lecture file's bytes to its tables, with a remedy for each way in which typed TOML goes wrong."""

import re
import tomllib

from .fields import Place, Table

MAX_BYTES = 1_000_000
MAX_DOTS = 20  # in one name, as in step.runs.cold; tomllib's time and memory grow with their square

# Comments, and the four kinds of string. An unclosed one runs to the end of its line, or of the file.
_QUOTED = re.compile(
    r"#.*|'''(?s:.*?)(?:'{3,5}|\Z)|'[^'\n]*'?"
    r'|"""(?s:\\.?|[^\\])*?(?:"{3,5}|\Z)|"(?:\\.?|[^"\\\n])*"?'
)
# Escapes that cannot be LaTeX typed as it stands; and then any other. A lone pair before a space is a LaTeX line break.
_ESCAPE = re.compile(r'\\{4}|\\\\(?![\s\[\d&"])|\\"|\\\n|\\u[\da-fA-F]{4}|\\U[\da-fA-F]{8}|(\\(?:[a-zA-Z]{1,20}|.))')
_HEADING = re.compile(r"^[ \t]*(\[\[?)[ \t]*([\w.-]+)[ \t]*\]", re.MULTILINE)
_KEY = re.compile(r"^[ \t]*([\w.-]+)[ \t]*=", re.MULTILINE)
_REMEDIES = {
    r"^\s*```": "Remove the lines with ``` that came along when the text was copied.",
    r"=\s*[“”„‘’«]": "Use straight quotes, not typographic ones.",
    r"=\s*'(?!'').*'\w": "Put text that holds an apostrophe between three single quotes: '''it's'''.",
    r"=\s*[−–]": "Write a minus sign as a hyphen: -1.",
    r"=\s*-?\d+,\d": "Write decimals with a point: 0.5.",
    r"=\s*-?\.\d": "Write a digit before the point: 0.5.",
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in small letters.",
    r"^[^'\"]*[\u00a0\u3000\u202f\ufeff]": "Replace the no-break or wide space in this line with an ordinary one.",
    r"^[^'\"]*=\s*[^\W\d]": "Put text between single quotes.",
    r"""=\s*('(?!'')[^']*|"(?!"")[^"]*)$""": "Close the quote; text of several lines goes between three: '''…'''.",
    r"\{[^}]*$": "A table in braces must end on the line where it starts.",
}


def decode(content: bytes, place: Place, most: int = MAX_BYTES) -> str:
    if len(content) > most:
        raise place.error(f"the file may have at most {most // 1_000_000} MB")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise place.error("this is not UTF-8 text. In your editor choose Save As, and set the encoding to UTF-8")
    return re.sub(r"\r+\n?", "\n", text) if "\r" in text else text


def parse(content: bytes, file: str) -> Table:
    text = decode(content, Place(file))
    _refuse_lost_backslashes(text, file)
    if any(name.count(".") > MAX_DOTS for name in re.findall(r"[\w. \t-]+", _QUOTED.sub("", text))):
        raise Place(file).error(f"outside quotes, a name may have at most {MAX_DOTS} dots")
    try:
        return Table(tomllib.loads(text), Place(file))
    except RecursionError:
        raise Place(file).error("brackets are nested too deeply") from None
    except ValueError as error:
        found = re.search(r"at line (\d+)", str(error))
        lines = text.split("\n")[: int(found[1]) if found else _unclosed_line(text)]
        remedy = next((remedy for sign, remedy in _REMEDIES.items() if re.search(sign, lines[-1][:500])), "")
        remedy = remedy or ("Close the quote." if re.match("Expected \"'|Unterminated", str(error)) else "")
        raise _place("\n".join(lines), file).error(f"this is not valid TOML: {error}. {remedy}".strip()) from None


def _unclosed_line(text: str) -> int | None:
    """Of a quote that is never closed, tomllib says only that the file has ended."""
    for string in _QUOTED.finditer(text):
        opening = string[0][:3] if string[0].startswith(("'''", '"""')) else string[0][0]
        if opening != "#" and not string[0][len(opening) :].endswith(opening):
            return text.count("\n", 0, string.start()) + 1
    return None


def _refuse_lost_backslashes(text: str, file: str) -> None:
    r"""Between double quotes TOML reads \theta as a tab and "heta"."""
    for string in _QUOTED.finditer(text):
        if string[0].startswith('"'):
            for escape in _ESCAPE.finditer(text, *string.span()):
                if escape[1]:
                    before, quotes = text[: escape.start()], "'''"
                    line = before.count("\n") + 1
                    raise _place(before, file).error(
                        f"{escape[1]} in line {line} would not survive between double quotes. Put this text between "
                        f"three single quotes, {quotes}…{quotes}, and type backslashes and line breaks as they are"
                    )


def _place(start: str, file: str) -> Place:
    """The step and the field in which the start of a file ends."""
    bare = _QUOTED.sub("", start)
    headings = list(_HEADING.finditer(bare))
    step = sum(heading.groups() == ("[[", "step") for heading in headings)
    table, body = (headings[-1][2].partition(".")[2], bare[headings[-1].end() :]) if headings else ("", bare)
    keys = _KEY.findall(body)
    return Place(file, step, table).at(keys[-1]) if keys else Place(file, step, table)
