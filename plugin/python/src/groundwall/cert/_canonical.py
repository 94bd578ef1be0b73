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
    return "hmac-sha256:" + hmac.digest(key, rfc8785.dumps(_doubles(value, exact=True)), "sha256").hex()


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
