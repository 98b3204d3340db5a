from argparse import ArgumentParser
from datetime import datetime
from pathlib import Path
from typing import Any

from lineage_core.models import Work
from lineage_core.wording import count
from lineage_site.backups.services import backup_restore, rows_in
from lineage_site.management import base
from triage.models import Message, Pause, WebhookCall


class Command(base.Command):
    help = "Fill an empty database, of either kind, from a backup."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="made by `backtrail backup`")

    def handle(self, *, file: Path, **options: Any) -> None:
        manifest = backup_restore(path=file, actor=base.ACTOR, progress=self.progress())
        made_at = datetime.fromisoformat(manifest["made_at"])
        tasks = count(Work.objects.pending().count(), "task")
        messages = count(Message.objects.filter(state=Message.State.SENDING).count(), "message")
        calls = WebhookCall.objects.filter(state=WebhookCall.State.SENDING).count()
        self.say(f"Restored {count(rows_in(manifest), 'row')}, as of {made_at:%F %T} UTC.")
        self.say(f"The gate will hold {count(Pause.objects.active().count(), 'pause')}.")
        self.say(
            f"A worker will resume {tasks}, sending {messages} and {count(calls, 'webhook call')}."
        )
        self.say("What happened after that time is undone. Before anyone relies on this database:")
        self.say("  - pause again what was paused since, for the gate is open to it;")
        self.say("  - revoke again the tokens and the access that were taken away since;")
        self.say("  - repeat the erasures made since, for their cells are back;")
        self.say("  - send again the runs and events since, or incidents will miss them.")
