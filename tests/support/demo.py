from tests.support.folders import zipped


def furnish(site):
    """Gives the demo the few things that it lacks for every route to have an answer."""
    run = {"pipeline": "meters", "run": "late_arrival"}
    site.trace(**run, stage="serve", key=["east"])
    site.finished("/comparisons", site.api.post("/comparisons", json=run))
    site.finished("/imports", site.upload(zipped(site.home / "runs" / "healthy")))
    site.api.post("/webhooks", json={"url": f"{site.url}/nowhere"}).raise_for_status()
    site.settle()
