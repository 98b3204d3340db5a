"""Adds the fields of a stored result to the OpenAPI description of what serves it."""

from typing import Any

from drf_spectacular.extensions import OpenApiSerializerExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import resolve_type_hint
from drf_spectacular.utils import Direction


class InquirySchema(OpenApiSerializerExtension):  # type: ignore[no-untyped-call]
    target_class = "triage.serializers.inquiries.InquirySerializer"
    match_subclasses = True

    def map_serializer(self, auto_schema: AutoSchema, direction: Direction) -> dict[str, Any]:
        schema = super().map_serializer(auto_schema, direction)
        result = resolve_type_hint(self.target.result_type)  # type: ignore[no-untyped-call]
        schema["properties"] |= result["properties"]
        return schema
