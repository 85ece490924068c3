"""What a caller is told. A result is always read from the audit row, so a repeated request gets the same one."""

from typing import Annotated, Any, Generic, Literal, TypeAlias, TypeVar

import msgspec
from msgspec import Meta

from station.errors import StationError
from station.service.records import Judgement, PartyJudgement
from station.store.audit import Entry

Png: TypeAlias = Annotated[bytes, Meta(description="A PNG file, in base64.")]
ResultT = TypeVar("ResultT")


class PartyResult(PartyJudgement, frozen=True, kw_only=True):
    evidence: Png | None = None


class VerifyResult(Judgement, frozen=True, kw_only=True):
    station: str
    sequence: Annotated[int, Meta(description="Of the verdict.")]
    shadow: bool
    signers: list[PartyResult] | None
    evidence: Png | None = None


class CaptureResult(msgspec.Struct, frozen=True, kw_only=True):
    outcome: Literal["captured", "recapture"]
    reasons: tuple[str, ...]
    advice: str | None
    specimen_sha256: str | None
    specimen: Png | None = None


class Caution(msgspec.Struct, frozen=True):
    image: Annotated[int | None, Meta(description="Its index among those sent. Null for a stored specimen.")]
    code: str
    message: str


class EnrolResult(msgspec.Struct, frozen=True):
    specimens: Annotated[int, Meta(description="How many the signer now has.")]
    warnings: list[Caution]


class EraseResult(msgspec.Struct, frozen=True):
    specimens: Annotated[int, Meta(description="How many were erased.")]


class CancelResult(msgspec.Struct, frozen=True):
    cancelled: Annotated[bool, Meta(description="False where no such capture was under way.")]


class DecideResult(msgspec.Struct, frozen=True):
    decision: Literal["accept", "reject"]
    operator: str
    time: str
    sequence: Annotated[int, Meta(description="Of the decision.")]


class LookupResult(msgspec.Struct, frozen=True):
    operation: Literal["verify", "capture", "enrol", "erase"]
    time: str
    result: Annotated[Any, Meta(description="As in that operation's reply, without pictures.")]
    decision: DecideResult | None


class ReplayResult(msgspec.Struct, frozen=True):
    events: Annotated[list[dict[str, Any]], Meta(description="As they were published.")]
    next: Annotated[int | None, Meta(description="Where to go on, if there were more than one reply holds.")]


class Problem(msgspec.Struct, frozen=True):
    code: str
    message: str


class Success(msgspec.Struct, Generic[ResultT], frozen=True, tag_field="status", tag="ok"):
    id: str
    result: ResultT


class Failure(msgspec.Struct, frozen=True, tag_field="status", tag="error"):
    id: Annotated[str | None, Meta(description="Null where none could be read.")]
    error: Problem


def failure(request_id: str | None, error: StationError) -> bytes:
    return msgspec.json.encode(Failure(request_id, Problem(error.code, error.message)))


_RESULTS = {"capture": CaptureResult, "enrol": EnrolResult, "erase": EraseResult, "decision": DecideResult}
_HIDDEN_IN_SHADOW = ("score", "advice", "forgery_share", "stranger_share", "thresholds")
_CHECK_BY_EYE = {"outcome": "refer", "reasons": ["shadow_mode"], **dict.fromkeys(_HIDDEN_IN_SHADOW)}


def result_of(entry: Entry) -> Any:
    if entry.row.kind != "verdict":
        return msgspec.convert(entry.detail, _RESULTS[entry.row.kind])
    verdict = entry.detail
    if verdict["shadow"]:
        parties = verdict["signers"] and [party | _CHECK_BY_EYE for party in verdict["signers"]]
        verdict = verdict | _CHECK_BY_EYE | {"signers": parties}
    return msgspec.convert(verdict, VerifyResult)
