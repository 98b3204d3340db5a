import shutil
import tempfile
import zipfile
from typing import IO, Any

from django.core.files.uploadedfile import UploadedFile
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.generics import RetrieveAPIView
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphs.intake.confining import confine_folder
from graphs.intake.folders import Zip
from graphs.intake.manifest import read_manifest
from graphs.models import Import, Run
from graphs.serializers.runs import ImportSerializer
from graphs.services.uploads import upload_accept
from lineage_core import limits
from lineage_core.api.confinement import confined, limit_of
from lineage_core.api.parsers import LeaveUnread
from lineage_core.api.views import answer
from lineage_core.bodies import check_length
from lineage_core.namespaces import Limit, Outside
from lineage_core.roles import EVERYONE, SENDERS

_ZIP_TYPES = {"application/zip", "application/x-zip-compressed", "application/octet-stream"}


class ImportCreate(APIView):
    """Takes a zipped run folder; or a form with its files, each under its path in the folder."""

    roles = {"POST": SENDERS}
    parser_classes = [MultiPartParser, LeaveUnread]
    body_limit = limits.UPLOAD_BYTES

    @extend_schema(
        request={"application/zip": OpenApiTypes.BINARY}, responses={202: ImportSerializer}
    )
    @confined
    def post(self, request: Request) -> Response:
        check_length(request, self.body_limit)
        limit = Limit.of(request.user)  # A person's too, since links read rows.
        with tempfile.TemporaryFile() as archive:
            _receive(request, archive)
            facts = read_manifest(Zip(archive)).facts  # What can be refused at once, is.
            uid = Run.uid_for(facts.namespace, facts.pipeline, facts.run)
            confine_folder(Zip(archive), limit)
            archive.seek(0)
            upload = upload_accept(
                archive=archive, run_uid=uid, actor=str(request.user), limit=limit
            )
        return answer(request, ImportSerializer, upload, 202)


class ImportDetail(RetrieveAPIView[Import]):
    """An import's progress, then its run or the reason why it was refused."""

    roles = {"GET": EVERYONE}
    serializer_class = ImportSerializer
    queryset = Import.objects.select_related("work", "run__job")

    @confined
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        upload = self.get_object()
        if limit_of(request) and upload.sender != str(request.user):
            raise Outside("A limited token may follow only its own imports.")
        return answer(request, ImportSerializer, upload)


def _receive(request: Request, archive: IO[bytes]) -> None:
    media_type = request.content_type.partition(";")[0].strip().lower()
    if media_type in _ZIP_TYPES:
        if request.stream:
            shutil.copyfileobj(request.stream, archive)
    elif media_type == MultiPartParser.media_type:
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
            for path, file in request.FILES.items():
                assert isinstance(file, UploadedFile)
                with zipped.open(path[:1_024], "w", force_zip64=True) as entry:
                    shutil.copyfileobj(file, entry)
    else:
        raise UnsupportedMediaType(media_type, "Send a zip, with Content-Type: application/zip.")
