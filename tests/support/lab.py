from datetime import UTC, datetime, timedelta
from itertools import count

from graphs.intake.folders import open_folder
from graphs.intake.run_folder import import_folder
from lineage_core.work import working_here
from tests.support.folders import write_folder
from triage.selectors import rows as selectors
from triage.serializers.inquiries import TraceSerializer
from triage.services.traces import trace_request


class Lab:
    """Records runs and traces them in this process, through the real services and tasks."""

    def __init__(self, scratch):
        self._scratch, self._numbers = scratch, count()

    def folder(self, stages, **fields):
        """Each run finishes an hour after the one before."""
        number = next(self._numbers)
        finished = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=number)
        fields = {"run": f"r{number}", "finished_at": finished.isoformat(), **fields}
        return write_folder(self._scratch / str(number), stages, **fields)

    def load(self, path):
        with working_here(), open_folder(path) as folder:
            return import_folder(folder, actor="tests")[0]

    def record(self, stages, **fields):
        return self.load(self.folder(stages, **fields))

    def trace(self, run, stage="total", key=("all",), **more):
        with working_here():
            asked = trace_request(run=run, stage=stage, key=key, actor="tests", **more)
        answer = TraceSerializer(selectors.traces().get(pk=asked.pk)).data
        assert answer["status"] == "done", answer["error"]
        return answer

    def twin(self, healthy, broken, **question):
        pipeline = f"p{next(self._numbers)}"
        self.record(healthy, pipeline=pipeline, healthy=True)
        return self.trace(self.record(broken, pipeline=pipeline), **question)


def found(answer):
    """Findings as (stage, kind, keys), with the parts of a key joined."""
    return [
        (finding["stage"], finding["kind"], ["/".join(key) for key in finding["keys"]])
        for finding in answer["findings"]
    ]


def gaps(answer):
    return [(gap["stage"], gap["reason"], gap["input"]) for gap in answer["gaps"]]
