"""The station's signature on a JSON object: Ed25519 over its canonical text without the member `attestation`."""

import base64
import hashlib
import json
from collections.abc import Mapping
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey


def canonical(value: object) -> str:
    """Events are also published in this form, so any language can check one by cutting a member out of its text."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False)


def key_id(key: Ed25519PublicKey) -> str:
    return hashlib.sha256(key.public_bytes_raw()).hexdigest()[:16]


def attest(fields: Mapping[str, Any], key: Ed25519PrivateKey) -> dict[str, Any]:
    """The fields with two more: `key` and `attestation`."""
    named = {**fields, "key": key_id(key.public_key())}
    return {**named, "attestation": base64.b64encode(key.sign(_signed_text(named))).decode()}


def is_attested(fields: Mapping[str, Any], keys: Mapping[str, Ed25519PublicKey]) -> bool:
    try:
        keys[fields["key"]].verify(base64.b64decode(fields["attestation"]), _signed_text(fields))
    except (InvalidSignature, KeyError, TypeError, ValueError):
        return False
    return True


def _signed_text(fields: Mapping[str, Any]) -> bytes:
    return canonical({name: value for name, value in fields.items() if name != "attestation"}).encode()
