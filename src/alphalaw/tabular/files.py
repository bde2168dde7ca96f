"""Opening files."""

from pathlib import Path

from alphalaw.errors import InputError

MAX_BYTES = 500_000_000
CUT_CHARACTER = "\ufffd"


def read_text(path: Path, max_bytes: int = MAX_BYTES, *, may_be_cut: bool = False) -> str:
    """Return a UTF-8 file's text. If it `may_be_cut`, half a character at its end is read as `CUT_CHARACTER`."""
    check_file(path, max_bytes)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        if may_be_cut and error.reason == "unexpected end of data":
            return path.read_text(encoding="utf-8-sig", errors="replace")
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save the file as UTF-8")
    return text


def check_file(path: Path, max_bytes: int = MAX_BYTES) -> None:
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder, not a file' if path.is_dir() else 'no such file'}")
    if path.stat().st_size > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes // 1_000_000} MB")
