from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.models import Dataset
from graphs.selectors import datasets
from graphs.selectors.profiles import profile_of, profiles_of
from graphs.selectors.within import named_within, require_datasets
from graphs.serializers import datasets as shapes
from graphs.services.aliases import alias_set
from graphs.services.catalog import dataset_set
from lineage_core.api.confinement import confined, limit_of
from lineage_core.api.views import Lists, answer
from lineage_core.namespaces import Limit
from lineage_core.pages import validated
from lineage_core.roles import READERS, RESPONDERS


class DatasetList(Lists):
    """Datasets by name. Any alias finds one."""

    @extend_schema(parameters=[shapes.DatasetQuery], responses=shapes.DatasetSerializer(many=True))
    @confined
    def get(self, request: Request) -> Response:
        found = datasets.datasets(**validated(shapes.DatasetQuery, request.query_params))
        return self.listed_within(named_within, found, shapes.DatasetSerializer, profiles_of)


class DatasetDetail(APIView):
    roles = {"GET": READERS, "PATCH": RESPONDERS}

    @extend_schema(responses=shapes.DatasetDetailSerializer)
    @confined
    def get(self, request: Request, pk: UUID) -> Response:
        """Gives a dataset with its owner and facts."""
        profile = profile_of(get_object_or_404(Dataset, pk=pk))
        require_datasets(limit_of(request), [profile.dataset.group_id])
        return answer(request, shapes.DatasetDetailSerializer, profile)

    @extend_schema(request=shapes.DatasetSettings, responses=shapes.DatasetDetailSerializer)
    def patch(self, request: Request, pk: UUID) -> Response:
        """Set its kind, type, criticality, links, or what a write to it does."""
        dataset = get_object_or_404(Dataset, pk=pk)
        settings = validated(shapes.DatasetSettings, request.data)
        dataset_set(dataset=dataset, **settings, actor=str(request.user))
        return self.get(request, pk)


class OrphanRootList(Lists):
    """Where today's lineage ends at a dataset that nobody calls a source."""

    @extend_schema(responses=shapes.DatasetSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listed(datasets.orphan_roots(), shapes.DatasetSerializer, profiles_of)


class AliasList(Lists):
    roles = {"GET": READERS, "POST": RESPONDERS}

    @extend_schema(responses=shapes.AliasSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Lists the names that stand for another dataset."""
        return self.listed(datasets.aliases(), shapes.AliasSerializer)

    @extend_schema(request=shapes.AliasRequest, responses=shapes.AliasSerializer)
    def post(self, request: Request) -> Response:
        """Say that two names are one dataset, or that they are not."""
        asked = validated(shapes.AliasRequest, request.data)
        ends = {end: datasets.dataset_named(**asked[end]) for end in ("dataset", "same_as")}
        Limit.of(request.user).require((end.namespace for end in ends.values()), "One of the names")
        alias = alias_set(**ends, same=asked["same"], actor=str(request.user))
        return answer(request, shapes.AliasSerializer, alias)


class SuggestionList(Lists):
    """Names that probably stand for one dataset."""

    @extend_schema(responses=shapes.SuggestionSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listed(list(datasets.likely_duplicates()), shapes.SuggestionSerializer)
