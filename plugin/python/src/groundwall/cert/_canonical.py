"""Hashes and salted digests of canonical JSON (RFC 8785)."""

import hashlib
import hmac
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import rfc8785

from ._token import from_base64url


def sha256(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def hash_of(value: Any) -> str:
    """Hash a part of a registry, where numbers are rounded as the RFC says."""
    return sha256(rfc8785.dumps(_doubles(value, exact=False)))


def salt_of(text: str) -> bytes:
    if len(salt := from_base64url(text)) != 32:
        raise ValueError("a salt is 32 bytes")
    return salt


def derive(task_salt: str, label: str) -> bytes:
    return hmac.digest(salt_of(task_salt), label.encode(), "sha256")


def digest(key: bytes, value: Any) -> str:
    """Digest a call or a task, where rounding would let two values share a digest."""
    return "hmac-sha256:" + hmac.digest(key, _exact(value), "sha256").hex()


def _exact(value: Any) -> bytes:
    """Write canonical JSON in which a 64-bit integer keeps all its digits."""
    if isinstance(value, Mapping):
        if not all(isinstance(name, str) for name in value):
            raise ValueError("the keys of a JSON object are strings")
        names = sorted(value, key=lambda name: name.encode("utf-16be"))
        return b"{" + b",".join(rfc8785.dumps(name) + b":" + _exact(value[name]) for name in names) + b"}"
    if isinstance(value, list | tuple):
        return b"[" + b",".join(map(_exact, value)) + b"]"
    if isinstance(value, int) and not isinstance(value, bool) and -(2**63) <= value < 2**64:
        return b"%d" % value
    return rfc8785.dumps(_doubles(value, exact=True))


def _doubles(value: Any, *, exact: bool) -> Any:
    if isinstance(value, Mapping):
        return {name: _doubles(member, exact=exact) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return [_doubles(item, exact=exact) for item in value]
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        double = float(Decimal(value))
        if exact and Decimal(repr(double)) != value:
            raise ValueError(f"canonical JSON would change the number {value}, so no gate certifies it")
        return double
    return value
