"""The demo's open incident, and the means to work it to the end."""

import os
import shlex
import shutil
import sys
from datetime import date
from functools import cache

from apprise.decorators import notify
from django.utils import timezone

from graphs.analysis.names import Name
from graphs.intake.openlineage.receive import receive
from graphs.models import Job, Team
from lineage_core.errors import Conflict, NotFound
from lineage_core.work import working_here
from lineage_site.demo import estate
from lineage_site.demo.fortnight import rerun
from triage.services.alerts import alert_receive
from triage.services.gate import gate_ask
from triage.services.messages import destination_add
from triage.services.replay import command_set

_ACTOR = "demo"
_NEVER_ASKS = "publish.bank_file"
_UNREACHABLE = "customer-care"


@cache
def print_messages() -> None:
    """The demo's teams are reached on its terminal, by an Apprise scheme of its own."""

    def show(body: str, title: str, *args: object, **kwargs: object) -> None:
        print(f"\n{title}\n{body}", flush=True)

    notify(on="demo")(show)  # type: ignore[no-untyped-call]


def open_rates_incident() -> None:
    print_messages()
    for team in Team.objects.exclude(name=_UNREACHABLE).filter(destinations=None):
        destination_add(team=team, url="demo://terminal", label="the demo's terminal", actor=_ACTOR)
    program = "backtrail" if shutil.which("backtrail") else os.path.relpath(sys.argv[0])
    template = f"{shlex.quote(program)} demo --replay {{job}} --pass {{pass}}"
    for job in Job.objects.filter(pk__in=[Name(task.tool, task.name).id for task in estate.TASKS]):
        command_set(job=job, template=template, actor=_ACTOR)
    asking = [task.writes for task in estate.TASKS if task.name != _NEVER_ASKS]
    gate_ask(names=asking, actor=_ACTOR, by_job=True)
    alert_receive(
        title="The 06:10 currency rates are wrong",
        namespace=estate.RATES.namespace,
        dataset=estate.RATES.name,
        version="",
        at=None,
        key="",
        severity="critical",
        note="Amounts in 12 currencies are priced at a rate of 1.",
        actor="the rates monitor",
    )


def replay_job(name: str, last_day: date, replay_pass: str) -> str:
    """Like a real job, it asks the gate and then reports its run."""
    task = estate.TASK_NAMED.get(name)
    if task is None:
        raise NotFound(f"The demo has no job {name!r}.")
    [answer] = gate_ask(names=[task.writes], actor=name, by_job=True, passes=[replay_pass])
    if not answer.open:
        raise Conflict(f"{task.writes.name} is paused. Give the replay plan's pass with --pass.")
    with working_here():
        receive(rerun(task, last_day, timezone.now()).events(), sender=_ACTOR)
    return f"{name} has written {task.writes.name} again."
