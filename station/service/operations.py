"""What each operation does, once its request is in order and its picture, if it needs one, is at hand."""

import hashlib
from typing import Any

import msgspec

from station.capture.source import Capture as Picture
from station.config.forms import find_form
from station.config.schema import Config
from station.errors import StationError, UnusableImage
from station.imaging.form import Form
from station.service.enrolling import Enrolment
from station.service.records import Decision
from station.service.references import References
from station.service.replies import CaptureResult, DecideResult, EnrolResult, LookupResult, ReplayResult, result_of
from station.service.requests import Capture, Decide, DocumentRequest, Enrol, Erase, Lookup, Replay, Request, Verify
from station.service.verification import Verification
from station.store.audit import Origin
from station.store.store import Store
from station.verifier import Verifier

MAX_REPLAYED = 200  # events in one reply


def id_conflict() -> StationError:
    return StationError("id_conflict", "This id was already used for a request with other content. Use a new id.")


class Operations:
    def __init__(self, config: Config, verifier: Verifier, forms: dict[str, Form], store: Store) -> None:
        self._config, self._verifier, self._forms, self._store = config, verifier, forms, store
        self.references = References(verifier, store.signers)
        self._verification = Verification(config, verifier, store, self.references)

    def check_allowed(self, request: Request) -> None:
        mqtt = self._config.mqtt
        for kind, allowed in ((Enrol, mqtt.allow_enrol), (Erase, mqtt.allow_erase)):
            if isinstance(request, kind) and not allowed:
                key = f"mqtt.allow_{kind.__name__.lower()}"
                raise StationError("not_allowed", f"This is off over MQTT. Use the command line, or set {key}.")

    def earlier_result(self, request: Request, origin: Origin) -> Any:
        """The result that this request already has, or None. A decision shares the id of its verdict."""
        for entry in self._store.audit.results(origin.id):
            if (entry.row.kind == "decision") == isinstance(request, Decide):
                if entry.row.digest != origin.digest:
                    raise id_conflict()
                if isinstance(request, Erase):
                    self._store.signers.finish_erasure()
                with_pictures = None if isinstance(request, Decide) else self._store.attachments.of(origin.id)
                return msgspec.Raw(with_pictures) if with_pictures else result_of(entry)
        return None

    def form_of(self, request: DocumentRequest) -> Form | None:
        parties = request.parties() if isinstance(request, Verify) else [request]
        return find_form(self._forms, request.form, [party.zone for party in parties])

    def examine(self, request: Verify | Capture, origin: Origin, picture: Picture) -> Any:
        if isinstance(request, Verify):
            return self._verification.run(request, origin, picture, self.form_of(request))
        return self._capture(request, origin, picture)

    def _capture(self, request: Capture, origin: Origin, picture: Picture) -> CaptureResult:
        if picture.left_over and request.signer:
            raise StationError("slip_left_on_glass", "This is the last customer's slip. Replace it, and capture again.")
        reasons: tuple[str, ...] = ("slip_left_on_glass",) if picture.left_over else ()
        try:
            png = self._verifier.extract(picture.image, self.form_of(request), request.zone).to_png()
            digest = hashlib.sha256(png).hexdigest()
            result = CaptureResult(outcome="captured", reasons=reasons, advice=None, specimen_sha256=digest)
        except UnusableImage as unusable:
            png, reasons = None, (unusable.reason, *reasons)
            result = CaptureResult(outcome="recapture", reasons=reasons, advice=unusable.message, specimen_sha256=None)
        detail = {"signer": request.signer, "operator": request.operator, "image_sha256": picture.sha256}
        with self._store.database.transaction():
            self._store.audit.append("capture", msgspec.to_builtins(result) | detail, origin)
            if png:
                result = msgspec.structs.replace(result, specimen=png)
                self._store.attachments.hold(origin.id, msgspec.json.encode(result))
        return result

    def enrol(self, request: Enrol, origin: Origin) -> EnrolResult:
        enrolment = Enrolment(
            self._store, self._verifier, request.mode, request.operator, self.form_of(request), request.zone
        )
        files = {f"images[{index}]": file for index, file in enumerate(request.images)}
        return enrolment.enrol(request.signer, files, origin)

    def erase(self, request: Erase, origin: Origin) -> Any:
        self.references.forget()
        return result_of(self._store.signers.erase(request.signer, request.operator, origin))

    def lookup(self, request: Lookup) -> LookupResult:
        entries = self._store.audit.results(request.id)
        if not entries:
            raise StationError("not_found", "No request with this id has a result here. It is safe to send it again.")
        first, *decisions = entries
        operation: Any = "verify" if first.row.kind == "verdict" else first.row.kind
        return LookupResult(operation, first.row.time, result_of(first), result_of(decisions[0]) if decisions else None)

    def decide(self, request: Decide, origin: Origin) -> DecideResult:
        verdict = next((entry for entry in self._store.audit.results(request.id) if entry.row.kind == "verdict"), None)
        if verdict is None:
            raise StationError("not_found", "No verification with this id has a verdict here. Check the id.")
        if result_of(verdict).outcome != "refer":
            raise StationError("not_referred", "Only a referral can be decided. Verify again under a new id.")
        decision = Decision(
            decision=request.decision,
            operator=request.operator,
            note=request.note,
            verdict_sequence=verdict.detail["sequence"],
        )
        result: DecideResult = result_of(
            self._store.audit.append_event("decision", msgspec.to_builtins(decision), origin)
        )
        return result

    def replay(self, request: Replay) -> ReplayResult:
        last = request.last or self._store.audit.head().sequences.get(request.topic, 0)
        entries = self._store.audit.events(request.topic, request.first, last, MAX_REPLAYED + 1)
        following = entries.pop().row.sequence if len(entries) > MAX_REPLAYED else None
        return ReplayResult([entry.detail for entry in entries], following)
