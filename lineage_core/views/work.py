from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from lineage_core.models import Worker
from lineage_core.pages import page, paged
from lineage_core.roles import ADMINS
from lineage_core.wording import count
from lineage_core.work import parking


@page(GET=ADMINS, POST=ADMINS)
def work(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        retried = parking.work_retry_all(actor=str(request.user))
        messages.success(request, f"Queued again: {count(retried, 'task')}.")
        return redirect("work")
    lists = {state: paged(request, parking.work_in(state), 20, state) for state in parking.STATES}
    for shown in lists.values():
        shown.object_list = parking.described(shown)
    workers = list(Worker.objects.order_by("-started_at"))
    alive = sum(worker.is_alive for worker in workers)
    return render(request, "work/work.html", {**lists, "workers": workers, "alive": alive})
