"""A privacy request that has been carried out, on two payments of eight weeks ago."""

from lineage_core.work import working_here
from triage.services.erasures import erasure_confirm, erasure_preview


def erase_two_payments(*, actor: str) -> None:
    with working_here():
        asked = erasure_preview(
            reference="PRIV-1042", column="payment_id", values=["P00017", "P00018"], actor=actor
        )
    with working_here():
        erasure_confirm(pk=asked.pk, actor=actor)
