import re

# These also run over JSON text, so a match never crosses a quote and takes an escape whole.
_CHARACTER = r'(?:[^\s"\\]|\\["\\])'
_USER = r'(://[^\s"\\/:?#\[]{0,256}:)'
_IN_A_URI = [
    # The digits of a port, before a path that happens to hold an @, are no password.
    re.compile(rf'{_USER}(?!/|\d+[/?#,;]){_CHARACTER}{{1,256}}?(?=@[^\s"\\@/?#]*+(?!@))'),
    re.compile(rf'{_USER}[^\s"\\/?#@]{{257,}}+(?=@)'),
    re.compile(rf'(jdbc:oracle:\w+:[^\s"\\/@:]{{1,256}}/){_CHARACTER}{{1,256}}?(?=@)'),
]
_SETTING = re.compile(
    r"""([Pp](?i:assword|asswd|wd)=)(?:\{[^}"\\]{0,256}\}|'[^'"\\]{0,256}'"""
    rf"|(?:(?![&;]){_CHARACTER})++)"
)
_IN_A_PATH = re.compile(r"/\w*$")


def without_passwords(text: str) -> str:
    """Blanks those in URIs and connection strings."""
    for pattern in _IN_A_URI if "@" in text else ():
        text = pattern.sub(r"\1***", text)
    return _SETTING.sub(_blank_setting, text) if "=" in text else text


def is_web_address(text: str) -> bool:
    """Only these are ever made into links."""
    return bool(re.match(r"(?i)https?://\S", text))


def _blank_setting(found: re.Match[str]) -> str:
    """In /has_password=true/ it is a partition, and part of a name."""
    before = found.string[max(found.start() - 64, 0) : found.start()]
    return found[0] if _IN_A_PATH.search(before) else f"{found[1]}***"
