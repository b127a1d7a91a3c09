"""What the API takes and gives. Its OpenAPI description is made from these."""

from decimal import Decimal
from typing import Any

from django.utils.translation import gettext
from rest_framework import serializers as s

from transformers.planning.parameters import as_text

from ..editing import drafts
from ..models import Pipeline, Revision, Run, Upload
from ..running import runs


class Settings(s.DictField):
    """Part of a pipeline file. A draft stores it as it is, and validation says what is wrong with it."""


class Problem(s.Serializer):
    message = s.CharField()
    table = s.IntegerField(allow_null=True)
    part = s.CharField(allow_null=True)
    step = s.IntegerField(allow_null=True)
    setting = s.ListField()


class Error(s.Serializer):
    detail = s.CharField()
    problems = Problem(many=True, required=False)


class Verdict(s.Serializer):
    problems = Problem(many=True)


class PipelineSummary(s.ModelSerializer):
    owner = s.CharField(source="owner.get_username", read_only=True)

    class Meta:
        model = Pipeline
        fields = ["id", "name", "owner", "version", "updated"]


class PipelineWhole(PipelineSummary):
    document = s.SerializerMethodField()

    class Meta(PipelineSummary.Meta):
        fields = [*PipelineSummary.Meta.fields, "document"]

    def get_document(self, pipeline: Pipeline) -> dict[str, Any]:
        return drafts.document_of(pipeline)


class Table(s.Serializer):
    name = s.CharField(max_length=200)
    source = Settings(required=False)
    steps = s.ListField(child=Settings(), required=False)
    target = Settings(required=False)
    rejects = Settings(required=False)
    tests = s.ListField(child=Settings(), required=False)


class NewStep(s.Serializer):
    settings = Settings()
    position = s.IntegerField(min_value=0, required=False, help_text="By default it comes last.")


class PreviewQuery(s.Serializer):
    after = s.IntegerField(min_value=0, required=False, help_text="How many steps to apply. By default, all.")
    offset = s.IntegerField(min_value=0, max_value=2**53, default=0)
    limit = s.IntegerField(min_value=0, max_value=1000, default=100)
    whole = s.BooleanField(default=False, help_text="Use all of the source's rows, not its first 10,000.")


class PreviewColumn(s.Serializer):
    name = s.CharField()
    type = s.CharField()


class Preview(s.Serializer):
    columns = PreviewColumn(many=True)
    rows = s.ListField(child=s.ListField(child=s.CharField(allow_null=True, allow_blank=True)))
    sample = s.BooleanField(help_text="Whether only the source's first rows were used.")
    counts = s.DictField()
    errors = s.ListField(child=s.CharField())


class RevisionSummary(s.ModelSerializer):
    class Meta:
        model = Revision
        fields = ["number", "created"]


class UploadSummary(s.ModelSerializer):
    class Meta:
        model = Upload
        fields = ["name", "size", "created"]


class Parameters(s.DictField):
    """Values by name, as the texts that a run takes."""

    def to_internal_value(self, data: Any) -> dict[str, str]:
        given = super().to_internal_value(data)
        if not all(isinstance(value, str | int | Decimal) for value in given.values()):
            raise s.ValidationError(gettext("A parameter's value must be text, a number, true or false."))
        return {name: as_text(value) for name, value in given.items()}


class NewRun(s.Serializer):
    parameters = Parameters(required=False, help_text="In place of the revision's defaults.")
    revision = s.IntegerField(min_value=1, max_value=2**31 - 1, required=False, help_text="By default, the latest.")


class RunQuery(s.Serializer):
    wait = s.IntegerField(min_value=0, max_value=20, default=0, help_text="Seconds to wait for the run's end.")


class RunSummary(s.ModelSerializer):
    pipeline = s.IntegerField(source="revision.pipeline_id")
    revision = s.IntegerField(source="revision.number")

    class Meta:
        model = Run
        fields = ["id", "pipeline", "revision", "status", "cause", "progress", "created", "started", "finished"]


class RunWhole(RunSummary):
    parameters = s.DictField(child=s.CharField(allow_blank=True))
    log = s.SerializerMethodField()
    failures = s.SerializerMethodField()
    tables = s.SerializerMethodField()
    files = s.SerializerMethodField()

    class Meta(RunSummary.Meta):
        fields = [*RunSummary.Meta.fields, "parameters", "log", "failures", "tables", "files"]

    def get_log(self, run: Run) -> list[dict[str, str]]:
        return [{"time": time.isoformat(), "message": message.render(gettext)} for time, message in runs.log_of(run)]

    def get_failures(self, run: Run) -> list[str]:
        return [message.render(gettext) for message in runs.errors_of(run)]

    def get_tables(self, run: Run) -> list[dict[str, Any]]:
        return [table.as_json() for table in runs.report_of(run)]

    def get_files(self, run: Run) -> list[str]:
        return [file.name for file in runs.results_of(run)]


class CatalogueEntry(s.Serializer):
    group = s.CharField()
    type = s.CharField()
    title = s.CharField()
    help = s.CharField()
    schema = s.DictField()


def checked(shape: type[s.Serializer], data: Any) -> dict[str, Any]:
    serializer = shape(data=data)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
