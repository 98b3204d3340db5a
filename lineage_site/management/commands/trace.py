import json
from argparse import ArgumentParser
from typing import Any

from graphs.selectors.pipelines import run_by_name
from graphs.selectors.veil import Veil
from lineage_core.errors import BacktrailError
from lineage_core.pages import validated
from lineage_core.work import working_here
from lineage_site.management import base
from triage.models import Trace
from triage.results import TraceResult
from triage.selectors import rows as selectors
from triage.serializers.inquiries import Pinned, TraceSerializer
from triage.services.traces import trace_request
from triage.wording import traces as wording
from triage.wording.findings import evidence_text, finding_text
from triage.wording.history import account_lines, new_data_text
from triage.wording.values import key_text

_KEYS_SHOWN = 5


class Command(base.Command):
    help = "Ask why a row is off. The trace is stored, and can be opened in the browser."

    def add_arguments(self, parser: ArgumentParser) -> None:
        for name in ("pipeline", "run", "stage"):
            parser.add_argument(name)
        parser.add_argument("key", nargs="+", help="one part for each key column")
        parser.add_argument("--namespace", help="needed only if several hold the pipeline")
        parser.add_argument("--baseline", metavar="RUN", help="default: the newest healthy one")
        parser.add_argument("--against", choices=Trace.Against.values)
        parser.add_argument(
            "--references", metavar="PERIODS", help="the periods to compare with, between commas"
        )
        parser.add_argument(
            "--no-bands", dest="bands", action="store_false", help="ignore tolerances"
        )
        parser.add_argument("--json", action="store_true", help="print what the API would answer")

    def handle(self, **options: Any) -> None:
        run = run_by_name(**{name: options[name] for name in ("pipeline", "run", "namespace")})
        asked = {name: options[name] for name in ("stage", "key", "baseline", "against", "bands")}
        if options["references"] is not None:
            asked |= validated(Pinned, {"references": options["references"]})
        veil = Veil(lifted=True)  # Whoever can run this can read the database.
        with working_here():
            trace = trace_request(run=run, **asked, actor=base.ACTOR, veil=veil)
        trace = selectors.traces().get(pk=trace.pk)
        if trace.work.error:
            raise BacktrailError(trace.work.error["message"])
        answer = TraceSerializer(trace, context={"veil": veil}).data
        if options["json"]:
            self.stdout.write(json.dumps(answer, indent=2))
        else:
            self.say(answer["summary"])
            self._details(trace.result)
            self.say(f"Link: {answer['url']}")

    def _details(self, result: TraceResult) -> None:
        if wording.is_for_the_supplier(result):
            self.say(wording.SUPPLIER)
        self.say("")
        for finding in result["findings"]:
            keys = ", ".join(map(key_text, finding["keys"][:_KEYS_SHOWN]))
            self.say(f"- {finding_text(finding)}. {wording.owner_text(finding)}")
            self.say(f"  {evidence_text(finding)}")
            if keys:
                self.say(f"  {keys}{', …' if finding['listed'] > _KEYS_SHOWN else ''}")
        for new in result["new_data"]:
            self.say(f"- {new_data_text(new)}")
        for account in result["accounting"]:
            self.say(f"- {account['stage']}: {'; '.join(account_lines(account))}")
        for gap in result["gaps"]:
            self.say(f"- Incomplete: {wording.gap_text(gap)}.")
        for change in result["code_changes"]:
            self.say(f"- {wording.code_change_text(change)}")
        width = max(len(stage["stage"]) for stage in result["stages"])
        for stage in result["stages"]:
            notes = [f"{stage['differ']:,} differ"] if stage["differ"] else []
            notes += [f"{stage['within_band']:,} within tolerance"] if stage["within_band"] else []
            notes += ["loss stage"] if stage["stage"] == result["loss_stage"] else []
            self.say(
                f"{stage['stage']:<{width}}  {stage['extent']:>32}  {', '.join(notes)}".rstrip()
            )
        self.say(wording.extent_text(result))
