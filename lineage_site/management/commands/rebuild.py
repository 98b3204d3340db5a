from typing import Any

from graphs.intake.openlineage.fold import fold_waiting
from graphs.services.events import events_refold
from lineage_core.wording import count
from lineage_core.work import working_here
from lineage_site.management import base


class Command(base.Command):
    help = "Fold all stored events into the record again. What people have set is kept."

    def handle(self, **options: Any) -> None:
        with working_here():
            events = events_refold(actor=base.ACTOR)
            fold_waiting(self.progress())
        self.say(f"Folded {count(events, 'event')}.")
