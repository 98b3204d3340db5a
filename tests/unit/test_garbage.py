import gc

from lineage_core.garbage import uncollected


def test_collecting_resumes_when_one_thread_leaves_just_as_another_enters(monkeypatch):
    first, is_enabled = uncollected(), gc.isenabled
    first.__enter__()

    def asked_as_the_first_leaves():
        answer = is_enabled()
        first.__exit__(None, None, None)
        return answer

    monkeypatch.setattr(gc, "isenabled", asked_as_the_first_leaves)
    with uncollected():
        pass
    resumed = is_enabled()
    gc.enable()
    assert resumed
