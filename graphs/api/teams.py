from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.models import Claim, SourceRule, Team
from graphs.selectors.teams import datasets_owned_by, teams
from graphs.serializers import teams as shapes
from graphs.serializers.datasets import DatasetSerializer
from graphs.services.teams import claim_make, rule_withdraw, source_rule_make, team_save
from lineage_core.api.views import Lists, answer
from lineage_core.errors import NotFound
from lineage_core.pages import validated
from lineage_core.roles import READERS, RESPONDERS


class TeamList(Lists):
    roles = {"GET": READERS, "POST": RESPONDERS}

    @extend_schema(responses=shapes.TeamSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Lists the teams."""
        return self.listed(teams(), shapes.TeamSerializer)

    @extend_schema(request=shapes.NewTeam, responses={201: shapes.TeamSerializer})
    def post(self, request: Request) -> Response:
        """Makes a team."""
        fields = validated(shapes.NewTeam, request.data)
        team = team_save(team=Team(), **fields, actor=str(request.user))
        return answer(request, shapes.TeamSerializer, team, 201)


class TeamDetail(APIView):
    roles = {"GET": READERS, "PATCH": RESPONDERS}

    @extend_schema(responses=shapes.TeamSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Gives a team."""
        return answer(request, shapes.TeamSerializer, get_object_or_404(teams(), pk=pk))

    @extend_schema(request=shapes.TeamChanges, responses=shapes.TeamSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Changes a team's details. Its name cannot change."""
        team, fields = get_object_or_404(Team, pk=pk), validated(shapes.TeamChanges, request.data)
        team_save(team=team, **fields, actor=str(request.user))
        return self.get(request, pk)


class TeamDatasets(Lists):
    """What a team owns, the most critical first."""

    @extend_schema(responses=DatasetSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        return self.listed(datasets_owned_by(get_object_or_404(Team, pk=pk)), DatasetSerializer)


class ClaimCreate(APIView):
    """Give a team the stages, datasets or namespaces that match."""

    roles = {"POST": RESPONDERS}

    @extend_schema(request=shapes.ClaimSerializer, responses={201: shapes.ClaimSerializer})
    def post(self, request: Request) -> Response:
        claim = claim_make(
            **validated(shapes.ClaimSerializer, request.data), actor=str(request.user)
        )
        return answer(request, shapes.ClaimSerializer, claim, 201)


class SourceRuleList(Lists):
    """Patterns for the datasets that come from outside."""

    roles = {"GET": READERS, "POST": RESPONDERS}

    @extend_schema(responses=shapes.RuleSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listed(SourceRule.objects.all(), shapes.RuleSerializer)

    @extend_schema(request=shapes.RuleSerializer, responses={201: shapes.RuleSerializer})
    def post(self, request: Request) -> Response:
        fields = validated(shapes.RuleSerializer, request.data)
        rule = source_rule_make(**fields, actor=str(request.user))
        return answer(request, shapes.RuleSerializer, rule, 201)


class RuleWithdrawal(APIView):
    roles = {"DELETE": RESPONDERS}
    model: type[Claim] | type[SourceRule] = Claim

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Withdraws the rule."""
        rule = self.model.objects.filter(pk=pk).first()
        if rule is None:
            raise NotFound("There is no such rule.")
        rule_withdraw(rule=rule, actor=str(request.user))
        return Response(status=204)
