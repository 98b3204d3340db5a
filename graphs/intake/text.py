import codecs
import unicodedata

from graphs.intake.errors import BadFile

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
]


def decode(file: str, data: bytes) -> str:
    """Whatever a byte-order mark says; else UTF-8; else Windows-1252. Lines end in LF."""
    marked = [encoding for mark, encoding in _MARKS if data.startswith(mark)][:1]
    if not marked and b"\0" in data[:4]:
        raise BadFile(file, "it is binary, or UTF-16 with no byte-order mark. Save it as UTF-8.")
    line = 0
    for encoding in marked or ["utf-8", "cp1252"]:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError as error:
            line = line or data.count(b"\n", 0, error.start) + 1
        else:
            return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    raise BadFile(file, "its encoding is broken or unknown. Save it as UTF-8.", line=line)


def column_name(spelling: str) -> str:
    """Names match without regard to letter case or surrounding spaces."""
    return unicodedata.normalize("NFC", spelling.replace("\0", "")).strip().lower()
