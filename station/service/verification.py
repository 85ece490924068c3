"""From a picture and a request to a committed verdict."""

import dataclasses
import math
from dataclasses import dataclass

import msgspec
from msgspec.structs import asdict, replace

from station.capture.source import Capture
from station.config.schema import Config
from station.errors import UnusableImage
from station.imaging.extract import extract_zones
from station.imaging.form import Form
from station.imaging.image import Image
from station.imaging.signature import Signature
from station.policy import Outcome, Policy
from station.service.records import PartyJudgement, Thresholds, Verdict
from station.service.references import References
from station.service.replies import VerifyResult, result_of
from station.service.requests import Party, Verify
from station.store.audit import Origin
from station.store.store import Store
from station.verifier import Reference, Result, Verifier

_WORST_FIRST = ("reject", "recapture", "refer", "accept")


@dataclass(frozen=True)
class _Examination:
    """One party's signature, judged."""

    judgement: PartyJudgement
    failed: bool | None = None  # by its own merits, whatever the attempt limit made of it; None if nothing was compared
    probe: Signature | None = None
    evidence: bytes | None = None


class Verification:
    def __init__(self, config: Config, verifier: Verifier, store: Store, references: References) -> None:
        self._config, self._verifier, self._store, self._references = config, verifier, store, references

    def run(self, request: Verify, origin: Origin, capture: Capture, form: Form | None) -> VerifyResult:
        """The verdict, its audit row and its outbox entry are on disk when this returns."""
        policy = self._config.policy.for_amount(request.amount, request.currency)
        parties = request.parties()
        references = [self._references.of(party) for party in parties]
        with self._references.room_for(capture.image, len(parties)):
            probes = self._probes(request, capture.image, form)
        with_evidence = request.evidence and not self._config.station.shadow
        examinations = [
            self._examine(party, reference, probe, policy, with_evidence)
            for party, reference, probe in zip(parties, references, probes, strict=True)
        ]
        verdict = self._verdict(request, capture, [examination.judgement for examination in examinations])
        with self._store.database.transaction():
            entry = self._store.audit.append_event("verdict", msgspec.to_builtins(verdict), origin)
            for examination in examinations:
                self._count_attempt(examination)
                if examination.probe and self._store.probes.are_kept:
                    self._store.probes.keep(entry, examination.judgement.signer, examination.probe.to_png())
            result: VerifyResult = result_of(entry)
            if with_evidence:
                result = _with_evidence(result, [examination.evidence for examination in examinations])
                self._store.attachments.hold(origin.id, msgspec.json.encode(result))
        return result

    def _probes(self, request: Verify, image: Image, form: Form | None) -> list[Signature | UnusableImage]:
        try:
            if form and request.signers:
                zones = [party.zone or "" for party in request.signers]
                found = extract_zones(image, form, zones)
                return [found[zone] for zone in zones]
            return [self._verifier.extract(image, form, request.zone)]
        except UnusableImage as unusable:
            # Its traceback would keep the whole page alive until the next one has been read.
            return [unusable.with_traceback(None)] * len(request.parties())

    def _examine(
        self, party: Party, reference: Reference, probe: Signature | UnusableImage, policy: Policy, with_evidence: bool
    ) -> _Examination:
        unjudged = PartyJudgement(
            outcome="recapture", reasons=(), specimens=len(reference.specimens), signer=party.signer, zone=party.zone
        )
        if isinstance(probe, UnusableImage):
            return _Examination(replace(unjudged, reasons=(probe.reason,), advice=probe.message))
        result = self._verifier.verify(reference, probe, policy)
        failed = result.outcome != Outcome.ACCEPT
        if party.signer and self._store.attempts.exhausted(party.signer):
            result = dataclasses.replace(result, outcome=Outcome.REFER, reasons=("too_many_attempts", *result.reasons))
        judgement = replace(
            unjudged,
            outcome=result.outcome.value,
            score=float(result.score),
            reasons=result.reasons,
            forgery_share=result.forgery_share,
            stranger_share=result.stranger_share,
            thresholds=Thresholds(*(value if math.isfinite(value) else None for value in result.thresholds)),
        )
        return _Examination(
            judgement, failed, probe, self._evidence(reference, probe, result) if with_evidence else None
        )

    def _evidence(self, reference: Reference, probe: Signature, result: Result) -> bytes:
        from station.evidence import evidence_png  # its fonts are loaded only by stations that are asked for it

        return evidence_png(self._verifier, reference, probe, result)

    def _verdict(self, request: Verify, capture: Capture, judgements: list[PartyJudgement]) -> Verdict:
        worst = min(judgements, key=lambda judgement: (_WORST_FIRST.index(judgement.outcome), judgement.score or 0))
        if capture.left_over and worst.outcome != "accept":
            worst = replace(worst, reasons=(*worst.reasons, "slip_left_on_glass"))
        return Verdict(
            **asdict(replace(worst, signer=request.signer, zone=request.zone)),
            signers=judgements if request.signers else None,
            shadow=self._config.station.shadow,
            method=self._verifier.method,
            model=self._verifier.model,
            image_sha256=capture.sha256,
            operator=request.operator,
            form=request.form,
            amount=request.amount,
            currency=request.currency,
        )

    def _count_attempt(self, examination: _Examination) -> None:
        """A referral is a failure too: it is what a good forger gets while working up to an accept."""
        signer = examination.judgement.signer
        if signer and examination.failed:
            self._store.attempts.add(signer)
        elif signer and examination.judgement.outcome == "accept":
            self._store.attempts.clear(signer)


def _with_evidence(result: VerifyResult, pictures: list[bytes | None]) -> VerifyResult:
    if result.signers is None:
        return replace(result, evidence=pictures[0])
    parties = [replace(party, evidence=picture) for party, picture in zip(result.signers, pictures, strict=True)]
    return replace(result, signers=parties)
