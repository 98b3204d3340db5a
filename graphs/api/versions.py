from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.api.gaps import with_gaps
from graphs.models import Dataset
from graphs.selectors import versions
from graphs.selectors.columns import ColumnStop, lineage_of
from graphs.selectors.datasets import dataset_named
from graphs.selectors.gaps import unseen
from graphs.selectors.lineage import Direction, Stop
from graphs.selectors.profiles import load_writers
from graphs.selectors.within import require_datasets
from graphs.serializers import versions as shapes
from graphs.services.artifacts import artifact_register
from graphs.services.edges import edge_declare
from lineage_core.api.confinement import confined, limit_of
from lineage_core.api.views import Lists, answer
from lineage_core.pages import validated
from lineage_core.roles import READERS, RECORDERS


class VersionList(Lists):
    """A dataset's versions, the newest first."""

    @extend_schema(responses=shapes.VersionSerializer(many=True))
    @confined
    def get(self, request: Request, pk: UUID) -> Response:
        dataset = get_object_or_404(Dataset, pk=pk)
        require_datasets(limit_of(request), [dataset.group_id])
        found = versions.versions_of(dataset)
        return self.listed(found, shapes.VersionSerializer, versions.described)


class VersionDetail(APIView):
    roles = {"GET": READERS}

    @extend_schema(responses=shapes.VersionDetailSerializer)
    @confined
    def get(self, request: Request, uid: UUID) -> Response:
        """Gives one version of a dataset."""
        version = get_object_or_404(versions.versions(), uid=uid)
        require_datasets(limit_of(request), [version.dataset.group_id])
        return answer(request, shapes.VersionDetailSerializer, versions.describe(version))


class ArtifactCreate(APIView):
    """Register the SHA-256 of a version that has no rows, such as a model file."""

    roles = {"POST": RECORDERS}

    @extend_schema(request=shapes.ArtifactRequest, responses={201: shapes.VersionSerializer})
    @confined
    def post(self, request: Request) -> Response:
        asked = validated(shapes.ArtifactRequest, request.data)
        limit_of(request).require([asked["namespace"]], "The artifact")
        asked["inputs"] = [versions.version_named(**name) for name in asked["inputs"]]
        version, new = artifact_register(**asked, actor=str(request.user))
        found = versions.describe(version)
        return answer(request, shapes.VersionSerializer, found, 201 if new else 200)


class EdgeCreate(APIView):
    """Declare that one version went into another. An edge that would close a cycle is refused."""

    roles = {"POST": RECORDERS}

    @extend_schema(request=shapes.EdgeRequest, responses={201: shapes.EdgeRequest})
    @confined
    def post(self, request: Request) -> Response:
        asked = validated(shapes.EdgeRequest, request.data)
        limit_of(request).require([asked["target"]["namespace"]], "The target")
        ends = {end: versions.version_named(**name) for end, name in asked.items()}
        return Response(asked, 201 if edge_declare(**ends, actor=str(request.user)) else 200)


class Walk(Lists):
    """All that a dataset, version or column comes from, or feeds: nearest first."""

    direction = Direction.UP
    query: type[shapes.WalkQuery] = shapes.WalkQuery

    @extend_schema(parameters=[shapes.WalkQuery], responses=shapes.WalkSerializer)
    def get(self, request: Request) -> Response:
        name, gaps = validated(self.query, request.query_params), unseen()
        depth, ranked, column = name.pop("depth", None), name.pop("ranked"), name.pop("column", "")
        start = versions.versions_named(**name) if "version" in name else dataset_named(**name)
        lineage = lineage_of(start, column, self.direction, depth)
        response = self.listed(lineage.results(ranked=ranked), shapes.StopSerializer, _with_owners)
        facts = shapes.ColumnWalkFacts if column else shapes.WalkFacts
        response.data |= facts(lineage).data
        return with_gaps(gaps, response)


@extend_schema_view(get=extend_schema(parameters=[shapes.ImpactQuery]))
class Impact(Walk):
    """All that a dataset or column feeds: the most critical first."""

    direction = Direction.DOWN
    query = shapes.ImpactQuery


def _with_owners(stops: list[Stop | ColumnStop]) -> list[Stop | ColumnStop]:
    load_writers(stop.profile for stop in stops)
    return stops
