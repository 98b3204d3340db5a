from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from graphs.models import Team
from lineage_core.pages import page, paged, validated
from lineage_core.roles import READERS
from triage.selectors.coverage import Coverage, blind_spots
from triage.serializers.coverage import CoverageQuery
from triage.wording.coverage import summary


@page(GET=READERS)
def coverage(request: HttpRequest) -> HttpResponse:
    asked, found = validated(CoverageQuery, request.GET), Coverage()
    shown = paged(request, blind_spots(**asked), 25)
    context = {
        **asked,
        "coverage": found,
        "summary": summary(found, blind_spots().first()),
        "is_filtered": any(asked.values()),
        "page": shown,
        "spots": shown,
        "teams": Team.objects.order_by("name").values_list("name", flat=True),
    }
    return render(request, "coverage/list.html", context)


@page(GET=READERS)
def watch(request: HttpRequest) -> HttpResponse:
    found = Coverage()
    status = render_to_string("coverage/_status.html", {"coverage": found})
    return JsonResponse({"stamp": found.stamp, "status": status, "busy": found.refreshing})
