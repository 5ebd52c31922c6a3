"""A whole Django project: settings and routes. The login view, the CSRF check and the validators are Django's own."""

from pathlib import Path

from django.utils.functional import SimpleLazyObject

DEBUG = True  # With this, the page for a CSRF failure gives the reason.
SECRET_KEY = "only-for-this-example"
ALLOWED_HOSTS = ["127.0.0.1"]
ROOT_URLCONF = __name__
LOGIN_URL = "/login/"
LOGIN_REDIRECT_URL = "/files/"
INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.sessions"]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "site.sqlite3"}}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # Quick, and not for a real site.
PAGE = '<form method="post" enctype="multipart/form-data">{% csrf_token %}{{ form }}</form>'
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "OPTIONS": {"loaders": [("django.template.loaders.locmem.Loader", {"form.html": PAGE})]},
    }
]


def routes():
    # These can be imported only once the settings above have been read.
    from django import forms
    from django.contrib.auth.decorators import login_required
    from django.contrib.auth.views import LoginView, LogoutView
    from django.core.validators import FileExtensionValidator
    from django.http import JsonResponse
    from django.shortcuts import redirect, render
    from django.urls import path

    folder = Path("uploads")

    class UploadForm(forms.Form):
        document = forms.FileField(validators=[FileExtensionValidator(["txt", "csv"])])

    @login_required
    def upload(request):
        form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
        if not form.is_valid():
            return render(request, "form.html", {"form": form})
        document = form.cleaned_data["document"]
        folder.mkdir(exist_ok=True)
        (folder / document.name).write_bytes(document.read())
        return redirect("/files/")

    @login_required
    def files(request):
        return JsonResponse({"files": {file.name: file.stat().st_size for file in sorted(folder.glob("*"))}})

    return [
        path("login/", LoginView.as_view(template_name="form.html")),
        path("logout/", LogoutView.as_view(next_page="/login/")),
        path("upload/", upload),
        path("files/", files),
    ]


urlpatterns = SimpleLazyObject(routes)
