"""The `policy` section: how many mistakes of each kind the bank will bear, and for which amounts."""

from typing import Annotated, TypeAlias

from msgspec import Meta

from station.config.values import Currency, MinorUnits, Section
from station.policy import Policy

Share: TypeAlias = Annotated[float, Meta(ge=0, le=0.5, description="a share from 0 to 0.5 (0.02 is 2%)")]


class AmountLimit(Section, frozen=True, kw_only=True):
    currency: Currency
    from_amount: MinorUnits
    forgeries_accepted: Share
    strangers_accepted: Share | None = None


class Attempts(Section, frozen=True, kw_only=True):
    """After this many failures on one signer within the period, further attempts are referred."""

    failures: Annotated[int, Meta(ge=1, le=1_000_000)] = 5
    period_s: Annotated[float, Meta(gt=0, le=30 * 86400)] = 900


class PolicyConfig(Section, frozen=True, kw_only=True):
    forgeries_accepted: Share = Policy.forgeries_accepted
    strangers_accepted: Share = Policy.strangers_accepted
    genuine_rejected: Share = Policy.genuine_rejected
    by_amount: tuple[AmountLimit, ...] = ()
    attempts: Attempts = Attempts()

    def __post_init__(self) -> None:
        for limit in self.by_amount:
            if (
                limit.forgeries_accepted > self.forgeries_accepted
                or (limit.strangers_accepted or 0) > self.strangers_accepted
            ):
                raise ValueError(
                    f"the by_amount limit from {limit.from_amount} {limit.currency} is looser than the general one; "
                    "an amount can only make the policy stricter"
                )

    def for_amount(self, amount: int | None, currency: str | None) -> Policy:
        """An amount in a currency without limits, or in none, could be worth anything: every limit applies to it."""
        limits = []
        if amount is not None:
            own = [limit for limit in self.by_amount if limit.currency.upper() == (currency or "").upper()]
            limits = [limit for limit in own if amount >= limit.from_amount] if own else list(self.by_amount)
        strangers = [limit.strangers_accepted for limit in limits if limit.strangers_accepted is not None]
        return Policy(
            forgeries_accepted=min((limit.forgeries_accepted for limit in limits), default=self.forgeries_accepted),
            strangers_accepted=min(strangers, default=self.strangers_accepted),
            genuine_rejected=self.genuine_rejected,
        )
