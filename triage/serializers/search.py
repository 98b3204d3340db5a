from typing import Any

from rest_framework import serializers

from graphs.serializers.datasets import DatasetSerializer
from graphs.serializers.runs import JobSerializer, RunSerializer
from graphs.serializers.teams import TeamSerializer
from triage.serializers.incidents import IncidentSerializer


class KeyMatchSerializer(serializers.Serializer[Any]):
    namespace = serializers.CharField(source="run.job.namespace")
    pipeline = serializers.CharField(source="run.job.name")
    run = serializers.CharField(source="run.name")
    run_id = serializers.CharField(source="run.uid")
    stage = serializers.CharField()


class ColumnMatchSerializer(serializers.Serializer[Any]):
    namespace = serializers.CharField(source="profile.dataset.namespace")
    dataset = serializers.CharField(source="profile.dataset.name")
    column = serializers.CharField()


class MatchesSerializer(serializers.Serializer[Any]):
    counts = serializers.DictField(child=serializers.IntegerField())
    incidents = IncidentSerializer(many=True, source="incidents.best")
    row_keys = KeyMatchSerializer(many=True, source="row_keys.best")
    datasets = DatasetSerializer(many=True, source="datasets.best")
    columns = ColumnMatchSerializer(many=True, source="columns.best")
    jobs = JobSerializer(many=True, source="jobs.best")
    runs = RunSerializer(many=True, source="runs.best")
    teams = TeamSerializer(many=True, source="teams.best")
