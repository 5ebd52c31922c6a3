"""A Django project in one file. Its arguments are a folder for the database, a WSGI port and an ASGI port."""

import json
import sys
import threading

import django
import uvicorn
from django.conf import settings

from runtime.web_apps.shared import catalog, crash, refuse

folder, wsgi_port, asgi_port = sys.argv[1:]
middleware = catalog.install("django", invalid="bad_arguments")
without_invalid = catalog.install("django", guide_path=None)
settings.configure(
    SECRET_KEY="test",
    ALLOWED_HOSTS=["127.0.0.1", "testserver"],
    ROOT_URLCONF=__name__,
    MIDDLEWARE=[f"{__name__}.AllowAnyOrigin", f"{__name__}.Gate", f"{__name__}.middleware"],
    INSTALLED_APPS=["django.contrib.contenttypes", "django.contrib.auth"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/db", "ATOMIC_REQUESTS": True}},
    ADMINS=[("Admin", "admin@example.org")],
    EMAIL_BACKEND="django.core.mail.backends.locmem.EmailBackend",
    REST_FRAMEWORK={
        "EXCEPTION_HANDLER": f"{__name__}.handle_everything",
        "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    },
)
django.setup()

# These need the settings.
# ruff: noqa: E402
from django import forms
from django.contrib.auth.models import Group
from django.core import mail
from django.core.asgi import get_asgi_application
from django.core.exceptions import ValidationError
from django.core.servers import basehttp
from django.core.wsgi import get_wsgi_application
from django.db import connection, transaction
from django.http import JsonResponse
from django.test import Client, override_settings
from django.urls import path
from django.utils.deprecation import MiddlewareMixin
from django_filters import rest_framework as django_filters
from rest_framework import filters, generics, pagination, permissions, routers, serializers, views, viewsets
from rest_framework.decorators import action, api_view
from rest_framework.response import Response


class AllowAnyOrigin(MiddlewareMixin):
    def process_response(self, request, response):
        response["Access-Control-Allow-Origin"] = "*"
        return response


class Gate(MiddlewareMixin):
    def process_request(self, request):
        if request.path_info == "/hook":
            refuse()


def handle_everything(failure, context):
    return views.exception_handler(failure, context) or Response("Something went wrong.", 500)


@transaction.non_atomic_requests
async def refuse_later(request):
    refuse()


def write_and_refuse(request):
    Group.objects.create(name="rolled back")
    refuse()


def state(request):
    return JsonResponse({"mails": len(mail.outbox), "groups": list(Group.objects.values_list("name", flat=True))})


def echo(request):
    return JsonResponse([request.GET["name"], json.loads(request.body)], safe=False)


class Order(forms.Form):
    size = forms.ChoiceField(choices=[("s", "Small")])
    count = forms.IntegerField()


def order(request):
    raise ValidationError(Order(request.POST).errors)


class Line(serializers.Serializer):
    size = serializers.ChoiceField(["s"])


class Renaming(serializers.Serializer):
    def to_internal_value(self, data):
        return {"new": data["old"]}


class Basket(serializers.Serializer):
    id = serializers.ReadOnlyField()
    title = serializers.CharField(source="name")
    lines = Line(many=True, required=False)
    gift = Line(required=False)
    by_shop = serializers.DictField(child=Line(), required=False)
    notes = serializers.JSONField(required=False)
    legacy = Renaming(required=False)
    tags = serializers.ListField(required=False)


class SignUp(serializers.Serializer):
    password = serializers.CharField()

    def validate_password(self, password):
        return password if password == self.initial_data.get("again") else refuse()


@api_view(["POST"])
def sign_up(request):
    SignUp(data=request.data).is_valid(raise_exception=True)
    return Response()


@api_view(["POST"])
def upload(request):
    Line(data=request.query_params).is_valid(raise_exception=True)
    return Response(len(request.body))


@api_view()
def conflict(request):
    return Response(Line({"size": "s"}).data, 409)


@api_view(["POST"])
def basket(request):
    serializer = Basket(data=request.data, many=isinstance(request.data, list))
    if not serializer.is_valid():
        return Response(serializer.errors, 400)
    return Response(request.query_params.get("anything"))


class GroupSerializer(serializers.ModelSerializer):
    class Meta:
        model = Group
        fields = ("id", "name", "permissions")


class Pages(pagination.PageNumberPagination):
    page_size = 10


class GroupFilter(django_filters.FilterSet):
    id = django_filters.RangeFilter()


class Groups(viewsets.ModelViewSet):
    queryset = Group.objects.order_by("id")
    serializer_class = GroupSerializer
    pagination_class = Pages
    filter_backends = (filters.SearchFilter, django_filters.DjangoFilterBackend)
    filterset_class = GroupFilter
    search_fields = ("name",)


class GroupsWithOwnCode(Groups):
    def get_queryset(self):
        return Group.objects.filter(name=self.request.query_params.get("called")).order_by("id")

    @action(["POST"], detail=False)
    def line(self, request):
        Line(data=request.data).is_valid(raise_exception=True)
        return Response()


def key_in(request):
    return "key" in request.query_params


class HasKey(permissions.BasePermission):
    def has_permission(self, request, view):
        return key_in(request)


class Refuses(permissions.BasePermission):
    has_permission = refuse


def groups_for(permission):
    attributes = {"queryset": Group.objects.all(), "serializer_class": GroupSerializer}
    return generics.ListAPIView.as_view(permission_classes=[permission], **attributes)


@transaction.non_atomic_requests
def loaded_again(request):
    """Answers as the project would with other settings. The test client loads the middleware again."""
    if "root" in request.GET:
        environ = request.environ | {"SCRIPT_NAME": "/v1", "PATH_INFO": "/view"}
        return JsonResponse({"link": wsgi_server.get_app()(environ, lambda *_: None)["Link"]})
    if "clash" in request.GET:
        urls = type("Urls", (), {"urlpatterns": [path("guide/", state)]})
        with override_settings(ROOT_URLCONF=urls):
            try:
                middleware(state)
            except ValueError as failure:
                return JsonResponse({"error": str(failure)})
    if "login" in request.GET:
        names = ("sessions.middleware.Session", "auth.middleware.Authentication", "auth.middleware.LoginRequired")
        login = [f"django.contrib.{name}Middleware" for name in names]
        sessions = "django.contrib.sessions.backends.signed_cookies"
        with override_settings(
            MIDDLEWARE=[*login, f"{__name__}.middleware"], LOGIN_URL="log-in", SESSION_ENGINE=sessions
        ):
            return JsonResponse({"location": Client().get("/guide/busy").get("Location")})
    with override_settings(MIDDLEWARE=[f"{__name__}.without_invalid"]):
        client = Client()
        replies = [client.post("/basket", body, "application/json") for body in ({"title": "a", "x": 1}, {})]
        replies += [client.get("/guide"), client.get("/drf-view")]
    # The last middleware that was loaded answers for other middleware.
    middleware(state)
    return JsonResponse({"statuses": [reply.status_code for reply in replies]})


router = routers.SimpleRouter(trailing_slash=False)
router.register("groups", Groups, "groups")
router.register("own", GroupsWithOwnCode, "own")
urlpatterns = [
    path("view", write_and_refuse),
    path("nested", refuse_later),
    path("crash", crash),
    path("other-json", lambda request: json.loads("")),
    path("echo", echo),
    path("order", order),
    path("state", state, name="log-in"),
    path("loaded-again", loaded_again),
    path("basket", basket),
    path("sign-up", sign_up),
    path("upload", upload),
    path("conflict", conflict),
    path("drf-view", api_view()(write_and_refuse)),
    path("drf-permission", groups_for(Refuses)),
    path("keyed", groups_for(permissions.IsAdminUser | HasKey)),
    path("private", groups_for(permissions.IsAdminUser)),
    *router.urls,
]

mail.outbox = []
with connection.schema_editor() as editor:
    for model in (django.apps.apps.get_model(name) for name in ("contenttypes.ContentType", "auth.Permission")):
        editor.create_model(model)
    editor.create_model(Group)
wsgi_server = basehttp.ThreadedWSGIServer(("127.0.0.1", int(wsgi_port)), basehttp.WSGIRequestHandler)
wsgi_server.set_app(get_wsgi_application())
threading.Thread(target=wsgi_server.serve_forever, daemon=True).start()
uvicorn.run(get_asgi_application(), port=int(asgi_port), log_level="critical", lifespan="off")
