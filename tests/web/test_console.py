from datetime import timedelta

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group, Permission
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone
from django.utils.html import strip_tags

from pipelines.editing import cookbooks, revisions
from pipelines.models import Connection, Run
from pipelines.models.accounts import Invitation
from pipelines.models.audit import AuditEntry
from pipelines.models.connections import Host
from pipelines.models.tokens import Token
from pipelines.models.triggers import Trigger
from pipelines.models.workers import Worker
from pipelines.people import invitations, sharing
from pipelines.people.access import Right
from pipelines.running import runs

RUNS = "/admin/pipelines/run/"


@pytest.fixture
def console(django_user_model):
    (client := Client()).force_login(django_user_model.objects.create_superuser("boss"))
    return client


@pytest.fixture
def revision(pipeline, owner):
    return revisions.apply(pipeline, pipeline.version, owner)


def act(console, url, action, rows):
    return console.post(url, {"action": action, "_selected_action": [each.pk for each in rows]}, follow=True)


def test_every_model_can_be_listed_searched_and_opened(console, pipeline, revision, owner):
    runs.start(revision, owner)
    sharing.share(owner, pipeline, Group.objects.create(name="team"), Right.VIEW)
    cookbooks.save(owner, "People", {"columns": []}, replace=False)
    invitations.issue(Invitation(name="New cook"), owner)
    secrets = [Token.issue(owner, "script"), Token.objects.get().digest, "hunter2"]
    Connection.objects.create(name="db", kind="mysql", owner=owner, address="mysql://u:hunter2@db/d")
    pipeline.uploads.create(name="tools.zip", size=1)
    Trigger.objects.create(pipeline=pipeline, kind="schedule", user=owner, cron="0 6 * * *", zone="UTC")
    pipeline.recipients.create(kind="webhook", user=owner, label="chat", address="https://chat.invalid/hunter2")
    pipeline.watermarks.create(key="k", label="orders")
    Host.objects.create(name="intranet")
    Worker.objects.create(name="one")
    for model in admin.site._registry:
        url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        page = console.get(f"{url}{console.get(url).context['cl'].result_list[0].pk}/change/")
        assert page.status_code == 200 and not any(each in page.text for each in secrets), url
        assert not console.get(url, {"q": "no-such-thing"}).context["cl"].result_list, url
    assert [each.name for each in console.get("/admin/pipelines/bundle/").context["cl"].result_list] == ["tools.zip"]


def test_the_front_page_shows_workers_queue_failures_and_disk_use(console, pipeline, revision, owner):
    Worker.objects.create(name="brisk")
    Worker.objects.create(name="gone", seen=timezone.now() - timedelta(hours=1))
    runs.start(revision, owner)
    pipeline.uploads.get().path.rename(pipeline.folder / "uploads" / "other.csv")
    runs.execute(runs.start(revision, owner).pk)
    text = " ".join(strip_tags(console.get("/admin/").text.replace("<", " <")).split())
    for expected in ("brisk Healthy", "gone Silent", "1 Queued", "1 Failed in", "no file", "Uploads 4 bytes"):
        assert expected in text


def test_runs_are_cancelled_and_retried_in_bulk_as_whoever_started_them(console, revision, owner, stranger):
    done = revision.runs.create(started_by=owner, status="succeeded")
    chosen = [done, runs.start(revision, owner), runs.start(revision, stranger)]
    act(console, RUNS, "cancel", chosen)
    assert [each.status for each in Run.objects.order_by("pk")] == ["succeeded", "cancelled", "cancelled"]
    assert "may no longer run" in act(console, RUNS, "retry", chosen).text
    assert "retried already" in act(console, RUNS, "retry", chosen).text
    assert list(Run.objects.filter(status="queued").values_list("retry_of", "started_by")) == [(chosen[1].pk, owner.pk)]
    own = AuditEntry.objects.filter(username="boss", kind="pipelines.pipeline")
    assert [each.action for each in own] == ["retried", "cancelled", "cancelled"]


def test_staff_see_and_do_only_what_their_permissions_allow(client, revision, owner, stranger):
    run = runs.start(revision, owner)
    stranger.is_staff = True
    stranger.save()
    client.force_login(stranger)
    assert "Queue" not in client.get("/admin/").text
    stranger.user_permissions.add(Permission.objects.get(codename="view_run"))
    act(client, RUNS, "cancel", [run])
    assert "Queue" in client.get("/admin/").text and Run.objects.get().status == "queued"


def test_changes_in_the_console_are_audited_and_the_log_cannot_be_changed(console, pipeline, stranger):
    console.post(f"/admin/pipelines/pipeline/{pipeline.pk}/change/", {"name": "Test", "owner": stranger.pk})
    entry = AuditEntry.objects.first()
    assert (entry.username, entry.action, entry.detail) == ("boss", "changed", "Changed Owner.")
    for action in ("change", "delete"):
        assert console.post(f"/admin/pipelines/auditentry/{entry.pk}/{action}/", {"post": "yes"}).status_code == 403


def test_a_schedule_can_be_paused(console, pipeline, owner):
    trigger = Trigger.objects.create(pipeline=pipeline, kind="schedule", user=owner, due=timezone.now())
    act(console, "/admin/pipelines/trigger/", "pause", [trigger])
    assert not Trigger.objects.get().enabled


@pytest.mark.parametrize("url", ["/admin/", RUNS, "/admin/pipelines/auditentry/"])
def test_more_runs_take_no_more_queries(console, revision, owner, stranger, url):
    counts = []
    for number in (1, 12):
        for status, user in [("failed", owner), ("queued", stranger)] * number:
            revision.runs.create(started_by=user, status=status)
        with CaptureQueriesContext(connection) as queries:
            assert console.get(url).status_code == 200
        counts.append(len(queries))
    assert counts[1] <= counts[0]
