import re

# These also run over JSON text, so a match never crosses a quote and takes an escape whole.
_CHARACTER = r'(?:[^\s"\\]|\\["\\])'
_PASSWORDS = [
    # The digits of a port, before a path that happens to hold an @, are no password.
    re.compile(
        rf'(://[^\s"\\/:?#\[]{{0,256}}:)(?!/|\d+[/?#,;]){_CHARACTER}{{1,256}}?'
        r'(?=@[^\s"\\@/?#]*+(?!@))'
    ),
    re.compile(rf'(jdbc:oracle:\w+:[^\s"\\/@:]{{1,256}}/){_CHARACTER}{{1,256}}?(?=@)'),
    re.compile(
        rf"([?&;](?i:password|passwd|pwd)=)(?:\{{[^}}\"\\]{{0,256}}\}}|(?:(?![&;]){_CHARACTER})++)"
    ),
]


def without_passwords(text: str) -> str:
    """Blanks those in URIs and connection strings."""
    for pattern in _PASSWORDS:
        text = pattern.sub(r"\1***", text)
    return text


def is_web_address(text: str) -> bool:
    """Only these are ever made into links."""
    return bool(re.match(r"(?i)https?://\S", text))
