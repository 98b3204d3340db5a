from lineage_core.work import working_here
from tests.support.events import NS, brief


def named(*datasets):
    return [{"namespace": NS, "dataset": dataset} for dataset in datasets]


def output(text, namespace=NS):
    dataset, _, version = text.partition("@")
    return {"namespace": namespace, "dataset": dataset, **({"version": version} if version else {})}


class Case:
    """One incident, worked through the API. `bad` is "dataset@version" or a dataset's name."""

    def __init__(self, estate, bad=None, namespace=NS, **body):
        self.estate, self.namespace = estate, namespace
        body = {"title": "Wrong", **(output(bad) if bad else {}), **body}
        body |= {"namespace": namespace} if "dataset" in body else {}
        self.opened = estate.call("POST", "incidents", body, 201)
        self.id, self.route = self.opened["id"], f"incidents/{self.opened['id']}"

    def get(self, part=""):
        return self.estate.get(f"{self.route}/{part}".rstrip("/"))

    def post(self, part, status=None, **body):
        return self.estate.call(
            "POST", f"{self.route}/{part}", {"reason": "Because", **body}, status
        )

    def rule(self, how, text, status=None):
        return self.post(how, status, **output(text, self.namespace))

    @property
    def suspects(self):
        return brief(self.get("suspects")["results"])

    @property
    def impact(self):
        return {each["dataset"]: each for each in self.get("impact")["results"]}

    @property
    def gaps(self):
        return [gap["code"] for gap in self.get()["gaps"]]

    @property
    def plan(self):
        """Such as "load+ price@00:10": a plus for what is done, and the start of any interval."""
        return " ".join(
            (step["job"] or f"({step['dataset']})")
            + (f"@{step['interval']['start'][11:16]}" if step["interval"] else "")
            + "+" * step["done"]
            for step in self.get("replay")["steps"]
        )

    def logged(self, action):
        return [entry for entry in self.get("activity")["results"] if entry["action"] == action]


def is_open(estate, dataset, namespace=NS):
    with working_here():
        return estate.get("gate", namespace=namespace, dataset=dataset)["open"]
