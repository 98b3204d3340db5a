"""People and tokens, for admins."""

from typing import Any

from django.db import transaction
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from lineage_core import namespaces
from lineage_core.accounts import links, people, tokens
from lineage_core.api.serializers import InstantField, LinkField, NameField
from lineage_core.api.views import Lists, answer
from lineage_core.models import Token, User
from lineage_core.pages import absolute_url, validated
from lineage_core.roles import ADMINS, Role


class NamespacesField(serializers.ListField):
    """A list, or from a form, text with one on each line."""

    child = serializers.CharField()

    def to_internal_value(self, data: Any) -> list[str]:
        return namespaces.cleaned(
            data if isinstance(data, str) else super().to_internal_value(data)
        )


class PersonSerializer(serializers.Serializer[User]):
    id = serializers.IntegerField(read_only=True)
    name = NameField(source="username")
    role = serializers.ChoiceField(Role.choices)
    role_from_groups = serializers.BooleanField(read_only=True)
    namespaces = NamespacesField(required=False)
    active = serializers.BooleanField(source="is_active", read_only=True)
    signs_in_by = serializers.ListField(child=serializers.CharField(), read_only=True)
    last_sign_in_at = serializers.DateTimeField(
        source="last_login", read_only=True, allow_null=True
    )
    url = LinkField()


class InvitedSerializer(PersonSerializer):
    link = serializers.URLField(read_only=True, help_text="Signs in once, within a day.")


class PersonChange(serializers.Serializer[User]):
    role = serializers.ChoiceField(Role.choices, required=False)
    namespaces = NamespacesField(required=False)
    active = serializers.BooleanField(required=False)


class TokenSerializer(serializers.Serializer[Token]):
    id = serializers.IntegerField(read_only=True)
    name = NameField()
    role = serializers.ChoiceField(Role.choices)
    namespaces = NamespacesField(required=False)
    state = serializers.ChoiceField(["active", "expiring", "expired"], read_only=True)
    created_by = serializers.CharField(read_only=True)
    created_at = serializers.DateTimeField(read_only=True)
    last_used_at = serializers.DateTimeField(read_only=True, allow_null=True)
    expires_at = serializers.DateTimeField(read_only=True, allow_null=True)


class NewToken(TokenSerializer):
    expires_at = InstantField(required=False, allow_null=True, allow_blank=True)  # type: ignore[assignment]


class IssuedSerializer(TokenSerializer):
    secret = serializers.CharField(read_only=True, help_text="It cannot be shown again.")


class PersonList(Lists):
    roles = {"GET": ADMINS, "POST": ADMINS}

    @extend_schema(responses=PersonSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Lists the people."""
        return self.listed(people.everyone(), PersonSerializer)

    @extend_schema(request=PersonSerializer, responses={201: InvitedSerializer})
    def post(self, request: Request) -> Response:
        """Add a person, and make a link that signs them in."""
        asked = validated(PersonSerializer, request.data)
        with transaction.atomic():
            return _invited(request, people.user_add(**asked, actor=str(request.user)))


class PersonDetail(APIView):
    roles = {"GET": ADMINS, "PATCH": ADMINS}

    @extend_schema(responses=PersonSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Gives a person's role and namespaces."""
        return answer(request, PersonSerializer, get_object_or_404(User, pk=pk))

    @extend_schema(request=PersonChange, responses=PersonSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """What is left out stays. Deactivating ends their sessions and their link."""
        user, asked = get_object_or_404(User, pk=pk), validated(PersonChange, request.data)
        active = asked.pop("active", None)
        with transaction.atomic():
            people.user_change(user=user, **asked, actor=str(request.user))
            if active is not None:
                people.user_set_active(user=user, active=active, actor=str(request.user))
        return answer(request, PersonSerializer, user)


class PersonLink(APIView):
    roles = {"POST": ADMINS}

    @extend_schema(request=None, responses={201: InvitedSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Replace their sign-in link."""
        return _invited(request, get_object_or_404(User, pk=pk))


class PersonSignOn(APIView):
    roles = {"DELETE": ADMINS}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Forget their account at the sign-on provider, and end their sessions."""
        people.user_disconnect(user=get_object_or_404(User, pk=pk), actor=str(request.user))
        return Response(status=204)


class TokenList(Lists):
    roles = {"GET": ADMINS, "POST": ADMINS}

    @extend_schema(responses=TokenSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Lists the tokens, without their secrets."""
        return self.listed(tokens.unrevoked_tokens(), TokenSerializer)

    @extend_schema(request=NewToken, responses={201: IssuedSerializer})
    def post(self, request: Request) -> Response:
        """Makes a token. Only this answer has its secret."""
        asked = validated(NewToken, request.data)
        asked["expires_at"] = asked.get("expires_at") or None
        secret = tokens.token_create(**asked, actor=str(request.user))
        return _shown_once(TokenSerializer(tokens.token_known_by(secret)), secret=secret)


class TokenRevocation(APIView):
    roles = {"DELETE": ADMINS}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Revokes a token."""
        tokens.token_revoke(token=get_object_or_404(Token, pk=pk), actor=str(request.user))
        return Response(status=204)


def _invited(request: Request, user: User) -> Response:
    link = absolute_url(links.link_create(user=user, actor=str(request.user)), request)
    user.refresh_from_db()
    return _shown_once(PersonSerializer(user, context={"request": request}), link=link)


def _shown_once(holder: serializers.Serializer[Any], **secret: str) -> Response:
    return Response({**holder.data, **secret}, 201, headers={"Cache-Control": "no-store"})
