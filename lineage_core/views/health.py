from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe

from lineage_core.outages import outage_now


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    if outage := outage_now():
        return JsonResponse(outage.as_dict(), status=outage.status, headers=outage.headers)
    return JsonResponse({"status": "ok"})
