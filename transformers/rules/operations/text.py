"""Operations from text to text."""

import base64
import binascii
import hashlib
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from ...types import TEXT
from ..values import MISSING, bounded
from . import Function, Operation, Options, over_items

_HASHES = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512", "sha3-224", "sha3-256", "sha3-384", "sha3-512")
_MALFORMED_ESCAPE = re.compile("%(?![0-9a-fA-F]{2})").search
_HEX_PAIRS = re.compile("(?:[0-9a-fA-F]{2})*+").match
_ONE_ALPHABET = bytes.maketrans(b"-_", b"+/")
_NOT_BASE64 = bytes(each for each in range(256) if not re.fullmatch(rb"[\w+/-]", bytes([each])))


def url_decoded(text: str) -> Any:
    if "%" not in text:
        return text
    if _MALFORMED_ESCAPE(text):
        return MISSING
    # Quoted-printable has the same escapes with "=", and its decoder is several times as fast as `unquote`.
    try:
        return binascii.a2b_qp(text.replace("=", "=3D").replace("%", "=").encode()).decode()
    except UnicodeError:
        return MISSING


def url_encoded(text: str) -> str:
    return str(bounded(quote(text, safe="!*'()")))


def base64_decoded(text: str) -> str:
    digits = text.partition("=")[0].encode().translate(_ONE_ALPHABET, _NOT_BASE64)
    return binascii.a2b_base64((digits[:-1] if len(digits) % 4 == 1 else digits) + b"==").decode(errors="replace")


def base64_encoded(text: str) -> str:
    return str(bounded(base64.b64encode(text.encode()).decode()))


def hex_decoded(text: str) -> str:
    pairs = _HEX_PAIRS(text)
    return bytes.fromhex(pairs[0] if pairs else "").decode(errors="replace")


def hex_encoded(text: str) -> str:
    return str(bounded(text.encode().hex()))


def digest(name: str, spelling: str = "hex") -> Callable[[str], str]:
    def apply(text: str) -> str:
        made = hashlib.new(name.replace("-", "_"), text.encode(), usedforsecurity=False).digest()
        return made.hex() if spelling == "hex" else base64.b64encode(made).decode()

    return apply


def chosen_digest(options: Options) -> Callable[[str], str]:
    name = options.checked("hash", lambda value: type(value) is str and value.lower() in _HASHES, "sha256")
    return digest(name.lower(), options.choice("digest", ("hex", "base64"), "hex"))


def _on_text(convert: Callable[[str], Any]) -> Function:
    others = over_items(lambda value: convert(value) if type(value) is str else MISSING)
    return lambda value: convert(value) if type(value) is str else others(value)


def _plain(convert: Callable[[str], Any]) -> Operation:
    return Operation(lambda options: _on_text(convert), gives=TEXT)


OPERATIONS = {
    "lowercase": _plain(str.lower),
    "uppercase": _plain(str.upper),
    "urldecode": _plain(url_decoded),
    "urlencode": _plain(url_encoded),
    "base64decode": _plain(base64_decoded),
    "base64encode": _plain(base64_encoded),
    "hexdecode": _plain(hex_decoded),
    "hexencode": _plain(hex_encoded),
    "md5encode": _plain(digest("md5")),
    "sha1encode": _plain(digest("sha1")),
    "sha2encode": Operation(lambda options: _on_text(chosen_digest(options)), gives=TEXT),
}
