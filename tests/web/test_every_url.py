"""Walks every URL with every method, as each kind of user. A new URL is walked without being listed here."""

import re

import pytest
from django.contrib.auth.models import Group, Permission
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from pipelines.editing import cookbooks, drafts, revisions
from pipelines.models import Connection
from pipelines.models.tokens import Token
from pipelines.people import sharing
from pipelines.people.access import Right
from pipelines.running import runs

PANELS = ["cookbook", "rules", "command", "rest_api"]
PUBLIC = r"/(sign-in|setup|join|forgotten|reset|health|admin/login|api/hooks)/"
OWNED = r"<int:(pipeline|pipeline_id|cookbook_id)>|^/connections/<"
# Reading needs View and writing needs Edit, except for these.
NEEDS = [
    (r"GET .*/sharing/$", Right.OWN),
    (r".*/shares/", Right.OWN),
    (r"(POST|PUT|DELETE) .*(/sharing/|/connections/.*/delete/|<int:pipeline_id>/delete/)$", Right.OWN),
    (r"DELETE /api/pipelines/<int:pipeline>/$", Right.OWN),
    (r"(POST|PUT|DELETE) .*/(run|runs|cancel|retry|automation|(triggers|recipients)(/<.*>)?)/$", Right.RUN),
    (r"POST /connections/.*/test/$", Right.RUN),
    (r"POST .*/(validate|tests/results)/$", Right.VIEW),
    (r"(POST|PUT|DELETE) .*/cookbook/$", Right.VIEW),  # the action is "select"
]
# These find nothing until an API has been described or tested.
EMPTY = r"/rest_api/(operations|operation|tick)/$"


def routes(patterns, prefix="/"):
    for pattern in patterns:
        text = re.sub(r"\(\?P<(part|position)>.*?\)", r"<str:\1>", str(pattern.pattern))
        text = prefix + re.sub(r"\(\?P<\w+>(\w*)[^)]*\)", r"\1", text).strip("^$")
        yield from routes(pattern.url_patterns, text) if isinstance(pattern, URLResolver) else [text]


ROUTES = list(routes(get_resolver().url_patterns))


def needed(method, route):
    usual = Right.VIEW if method == "GET" else Right.EDIT
    return next((right for pattern, right in NEEDS if re.match(pattern, f"{method} {route}")), usual)


@pytest.fixture
def things(pipeline, owner, tmp_path):
    """One of everything that a URL can name."""
    commanders = Group.objects.create(name="commanders")
    commanders.permissions.add(Permission.objects.get(codename="use_commands"))
    commanders.user_set.add(owner)
    run = runs.start(revisions.apply(pipeline, pipeline.version, owner), owner)
    runs.execute(run.pk)
    with drafts.editing(pipeline, pipeline.version) as document:
        document["tables"][0]["steps"] += [{"type": each} for each in PANELS]
        document["tables"][0]["tests"] = [{"name": "One", "given": [{"a": 1}], "expect": [{"a": 1, "b": 2}]}]
    return {
        "pipeline": pipeline,
        "run": run,
        "cookbook": cookbooks.save(owner, "People", {"columns": []}, replace=False),
        "connection": Connection.objects.create(name="files", kind="folder", owner=owner, address=str(tmp_path)),
        "trigger": pipeline.triggers.create(kind="webhook", user=owner),
        "recipient": pipeline.recipients.create(kind="email", user=owner, address="cook@example.com", language="en"),
        "share": pipeline.shares.create(group=Group.objects.create(name="nobody"), right=Right.VIEW),
        "watermark": pipeline.watermarks.create(key="k", moved=timezone.now()),
    }


def filled(route, things):
    values = {name + suffix: each.pk for name, each in things.items() for suffix in ("", "_id")}
    values |= {"number": 1, "action": "drop", "name": "out.csv" if "/files/" in route else "files"}
    values["part"] = next((at for at, each in enumerate(PANELS, 2) if f"/{each}/" in route), 1)
    return re.sub(r"<(?:\w+:)?(\w+)>", lambda match: str(values.get(match[1], 0)), route)


def ask(client, method, route, things):
    """Whatever the request changes is undone."""
    url, headers = filled(route, things), {"X-Version": str(things["pipeline"].version)}
    is_api = url.startswith("/api/")
    body = ("{}", "application/json") if is_api else ("action=select&type=filter", "application/x-www-form-urlencoded")
    with transaction.atomic():
        response = client.generic(method, url, *(() if method == "GET" else body), headers=headers)
        transaction.set_rollback(True)
    if response.streaming:
        b"".join(response.streaming_content)
    return response


def requests_for(pattern):
    for route in filter(re.compile(pattern).search, ROUTES):
        yield from ((method, route) for method in ["GET", "POST"] + ["PUT", "DELETE"] * route.startswith("/api/"))


def test_the_walk_reaches_step_panels_the_api_and_the_console():
    for end in ("/rest_api/test/", "/command/try/", "/files/<str:name>", "/<int:step>/", "/admin/auth/user/"):
        assert any(each.endswith(end) for each in ROUTES)


def test_each_right_opens_exactly_its_urls(client, things, owner, django_user_model):
    visitors = {}
    for right in (0, Right.VIEW, Right.RUN, Right.EDIT):
        user = django_user_model.objects.create_user(f"user{right}")
        user.groups.set(owner.groups.all())
        for name in ("pipeline", "cookbook", "connection") if right else ():
            sharing.share(owner, things[name], user, right)
        visitors[right] = Client(headers={"Authorization": f"Bearer {Token.issue(user, 'walk')}"})
        visitors[right].force_login(user)

    wrong, reached = [], set()
    for method, route in requests_for(OWNED):
        owners = ask(client, method, route, things).status_code
        assert owners < 500 and owners not in (401, 403), (method, route)
        reached |= {route} if owners not in (404, 405) else set()
        for right, visitor in visitors.items():
            expected = 405 if owners == 405 else 404 if not right else 403 if right < needed(method, route) else owners
            if (
                right == Right.RUN
                and owners != 405
                and method != "GET"
                and re.search(r"/(triggers|recipients)/<", route)
            ):
                expected = 403  # they are the owner's own
            status = ask(visitor, method, route, things).status_code
            # Run applies the unfinished draft for an editor, but starts the last revision for a runner.
            if status != (302 if (right, owners, route[-5:]) == (Right.RUN, 422, "/run/") else expected):
                wrong.append(f"{method} {route} with right {right}: {status}, not {expected}")
    assert not wrong
    assert not [route for _method, route in requests_for(OWNED) if route not in reached and not re.search(EMPTY, route)]


def test_signed_out_visitors_get_nothing(things):
    visitor = Client()
    for method, route in requests_for(f"^(?!{PUBLIC})"):
        response = ask(visitor, method, route, things)
        to_sign_in = re.match(r"/(sign-in|admin/login)/", response.headers.get("Location", ""))
        assert to_sign_in or (response.status_code == 401 and route.startswith("/api/")), (method, route)


def test_other_pages_show_a_stranger_nothing_of_anyones(client, things, stranger):
    with drafts.editing(things["pipeline"], things["pipeline"].version) as document:
        document["name"] = "Classified"
    Connection.objects.create(name="Classified", kind="mysql", owner=things["pipeline"].owner, address="")
    assert b"Classified" in client.get("/").content
    client.force_login(stranger)
    for route in (each for each in ROUTES if not re.search(OWNED, each)):
        response = ask(client, "GET", route, things)
        assert response.status_code < 500 and b"Classified" not in response.content, route
        if route.startswith("/admin/") and route != "/admin/login/":
            assert response.status_code == 302, route
