"""What a caller may ask. An unknown member is an error, since a misspelt `amount` would loosen the policy unseen."""

import hashlib
from datetime import datetime
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta

from station.config.values import Currency, MinorUnits, Name
from station.errors import StationError

MAX_SIGNERS = 8

File: TypeAlias = Annotated[bytes, Meta(min_length=1, description="An image file, in base64.")]
Files: TypeAlias = Annotated[list[File], Meta(min_length=1, max_length=50)]
Sequence: TypeAlias = Annotated[int, Meta(ge=1, le=2**53)]
EnrolMode: TypeAlias = Literal["new", "add", "replace"]


class Request(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    id: Name
    operator: Name | None = None
    expires_at: Annotated[datetime, Meta(tz=True)] | None = None

    def digest(self) -> str:
        """Of the content. A repeat may order or space its JSON otherwise, and may expire later."""
        content = type(self).__name__, msgspec.structs.replace(self, expires_at=None)
        return hashlib.sha256(msgspec.msgpack.encode(content, order="sorted")).hexdigest()


class Party(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """One of those who must have signed."""

    signer: Name | None = None
    zone: Name | None = None
    references: Files | None = None

    def __post_init__(self) -> None:
        if self.signer is None and self.references is None:
            raise ValueError("Give `signer`, `references` or both")


class DocumentRequest(Request, frozen=True, kw_only=True):
    signer: Name | None = None
    form: Name | None = None
    zone: Name | None = None

    def __post_init__(self) -> None:
        if self.zone and not self.form:
            raise ValueError("`zone` needs a `form`")


class Verify(DocumentRequest, frozen=True, kw_only=True):
    """Without `image` the station captures; without `references` it uses its own store."""

    image: File | None = None
    references: Files | None = None
    signers: Annotated[list[Party], Meta(min_length=1, max_length=MAX_SIGNERS)] | None = None
    amount: MinorUnits | None = None
    currency: Currency | None = None
    evidence: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        parties = self.parties()
        if self.signers is None:
            return
        if self.signer or self.zone or self.references:
            raise ValueError("With `signers`, each has its own `signer`, `zone` and `references`")
        zones = {party.zone for party in parties}
        if not self.form or None in zones or len(zones) < len(parties):
            raise ValueError("`signers` needs a `form`, and a different `zone` for each")
        named = [party.signer for party in parties if party.signer]
        if len(set(named)) < len(named):
            raise ValueError("`signers` names one signer twice")

    def parties(self) -> list[Party]:
        return self.signers or [Party(signer=self.signer, zone=self.zone, references=self.references)]


class Capture(DocumentRequest, frozen=True, kw_only=True):
    """Return a cleaned specimen for the bank's own archive."""

    image: File | None = None


class Enrol(DocumentRequest, frozen=True, kw_only=True):
    signer: Name
    images: Files
    mode: EnrolMode = "new"


class Erase(Request, frozen=True, kw_only=True):
    signer: Name


class Cancel(Request, frozen=True, kw_only=True):
    """`id` is that of the request to cancel."""


class Lookup(Request, frozen=True, kw_only=True):
    """`id` is that of the earlier request."""


class Decide(Request, frozen=True, kw_only=True):
    """A supervisor's decision. `id` is that of the verification that was referred."""

    operator: Name
    decision: Literal["accept", "reject"]
    note: Annotated[str, Meta(max_length=500)] | None = None


class Replay(Request, frozen=True, kw_only=True):
    """Return the events with these sequence numbers."""

    first: Sequence
    last: Sequence | None = None
    topic: Literal["verdict", "decision"] = "verdict"


OPERATIONS: dict[str, type[Request]] = {
    kind.__name__.lower(): kind for kind in (Verify, Capture, Enrol, Erase, Cancel, Lookup, Decide, Replay)
}


class _Identified(msgspec.Struct):
    id: Name


def parse(operation: str, payload: bytes) -> Request:
    if operation not in OPERATIONS:
        raise StationError("unknown_operation", f"There is no such operation. Use one of: {', '.join(OPERATIONS)}.")
    try:
        return msgspec.json.decode(payload, type=OPERATIONS[operation])
    except msgspec.ValidationError as error:
        problem = str(error)[:300]  # it may quote the caller's text
        raise StationError("invalid_request", f"{problem}. Correct the request by its JSON Schema.") from error
    except (ValueError, RecursionError) as error:
        raise StationError(
            "malformed_json", f"The request is not JSON ({error}). Send one object, in UTF-8."
        ) from error


def id_in(payload: bytes) -> str | None:
    """The id of a request that is refused, where one can be made out, so that its caller knows the reply."""
    try:
        return msgspec.json.decode(payload, type=_Identified).id
    except (ValueError, RecursionError):
        return None
