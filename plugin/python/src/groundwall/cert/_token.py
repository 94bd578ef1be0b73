"""Keys, and the checks that every kind of token passes."""

import base64
import json
import re
from collections.abc import Mapping
from typing import Any, TypeVar

import jwt
from pydantic import ValidationError

from ._claims import Claims, Rejected

C = TypeVar("C", bound=Claims)

_MAX_SIZE = 4000
_CLOCK_SKEW = 60


def from_base64url(text: str) -> bytes:
    """Decode the one spelling that the specification allows, or raise ValueError."""
    if re.fullmatch(r"[A-Za-z0-9_-]*", text):
        decoded = base64.urlsafe_b64decode(text + "=" * (-len(text) % 4))
        if base64.urlsafe_b64encode(decoded).rstrip(b"=").decode() == text:
            return decoded
    raise ValueError("not base64url without padding")


class KeySet:
    """The Ed25519 keys of a JWKS that may sign one kind of token."""

    def __init__(self, jwks: Mapping[str, Any], purpose: str) -> None:
        keys = [key for key in jwks.get("keys", ()) if (key.get("kty"), key.get("crv")) == ("OKP", "Ed25519")]
        if not keys:
            raise ValueError("the key set has no Ed25519 key")
        if len({key.get("kid") for key in keys} - {None, ""}) != len(keys):
            raise ValueError("each key needs a kid of its own")
        self._type = f"groundwall-{purpose}+jwt"
        self._keys = {key["kid"]: (key, _public(key)) for key in keys if (key.get("purpose") or purpose) == purpose}

    def open(self, token: str, model: type[C], at: float) -> C:
        """Return the claims of a token that one of the keys signed and that is valid at a time."""
        kid = self._key_id(token)
        if kid not in self._keys:
            raise Rejected("unknown_key", f"signed by unknown key {kid[:64]!r}")
        limits, key = self._keys[kid]
        try:
            payload = jwt.PyJWS().decode(token, key, algorithms=["EdDSA"])
        except jwt.InvalidSignatureError:
            raise Rejected("bad_signature", "the signature does not match") from None
        except jwt.PyJWTError as error:
            raise Rejected("malformed", str(error)) from None

        claims = _claims(_object(payload), model)
        if (limits.get("origin") or claims.iss) != claims.iss:
            raise Rejected("wrong_origin", f"key {kid!r} does not sign for {claims.iss!r}")
        if claims.iat > (limits.get("retired") or claims.iat):
            raise Rejected("retired_key", f"key {kid!r} was retired before it signed this")
        if at >= claims.exp:
            raise Rejected("expired", f"expired at Unix time {claims.exp}")
        if at < claims.iat - _CLOCK_SKEW:
            raise Rejected("not_yet_valid", f"not valid before Unix time {claims.iat}")
        return claims

    def _key_id(self, token: str) -> str:
        try:
            if len(token) > _MAX_SIZE:
                raise ValueError(f"over {_MAX_SIZE} bytes")
            head, _, _ = map(from_base64url, token.split("."))
        except ValueError as error:
            raise Rejected("malformed", f"not a compact JWS: {error}") from None
        header = _object(head)
        kid = header.get("kid")
        if header.get("alg") != "EdDSA" or header.get("typ") != self._type or "crit" in header:
            raise Rejected("malformed", f"the header is not that of a {self._type}")
        if not isinstance(kid, str) or not kid:
            raise Rejected("malformed", "the header has no kid")
        return kid


def _public(key: Mapping[str, Any]) -> Any:
    try:
        return jwt.PyJWK({"kty": "OKP", "crv": "Ed25519", "x": key.get("x", "")}).key
    except jwt.PyJWTError:
        raise ValueError(f"key {key['kid']!r}: x is not an Ed25519 public key") from None


def _claims(payload: dict[str, Any], model: type[C]) -> C:
    version = payload.get("v")
    if type(version) is not int or version < 1:
        raise Rejected("malformed", "claim v is not a version number")
    if version != 1:
        raise Rejected("unsupported_version", f"the claims have version {version}, and this verifier reads 1")
    try:
        return model.model_validate(payload)
    except ValidationError as error:
        first = error.errors()[0]
        raise Rejected("malformed", f"claim {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def _object(text: bytes) -> dict[str, Any]:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(members := dict(pairs)) != len(pairs):
            raise ValueError("a name is repeated")
        return members

    try:
        value = json.loads(text.decode(), object_pairs_hook=unique)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()  # Python reads NaN and lone surrogates
    except (ValueError, RecursionError) as error:
        raise Rejected("malformed", f"not JSON: {error}") from None
    if not isinstance(value, dict):
        raise Rejected("malformed", "not a JSON object")
    return value
