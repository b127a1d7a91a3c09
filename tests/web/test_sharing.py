import io

import pytest
from django.contrib.auth.models import Group, Permission

from pipelines.automation import triggers
from pipelines.connecting.connections import ConnectionForm
from pipelines.editing import api_samples, cookbooks, drafts, revisions, target_columns, uploads
from pipelines.environment import WebEnvironment
from pipelines.models import Connection, Pipeline, Run
from pipelines.models.audit import AuditEntry
from pipelines.people import access, sharing
from pipelines.people.access import Right
from pipelines.running import runs
from transformers.problems import Invalid
from transformers.rest import recordings

COMMAND = {"type": "command", "command": "cat"}


def connect(owner, name, folder):
    folder.mkdir()
    connection = Connection(name=name, kind="folder", owner=owner)
    connection.address = str(folder)
    connection.save()
    return connection


@pytest.fixture
def vault(owner, tmp_path):
    connection = connect(owner, "vault", tmp_path / "vault")
    (tmp_path / "vault" / "pay.csv").write_text("name\nclassified\n")
    return connection


@pytest.fixture
def payroll(make, vault, owner, stranger, client):
    """Shared to edit, without its connection. The owner has previewed and applied it, so that caches are warm."""
    source = {"type": "csv", "connection": "vault", "path": "pay.csv"}
    made = make({"name": "t", "source": source, "target": {"type": "csv", "path": "out.csv"}})
    revisions.apply(made, made.version, owner)
    assert b"classified" in client.get(made.get_absolute_url() + "tables/0/source/preview/").content
    sharing.share(owner, made, stranger, Right.EDIT)
    client.force_login(stranger)
    return made


def finished(run):
    runs.execute(run.pk)
    run.refresh_from_db()
    return run


def test_the_highest_right_of_a_user_and_their_groups_counts(pipeline, owner, stranger):
    def held():
        return [each.right for each in access.permitted(stranger, Pipeline)]

    assert held() == []
    team = Group.objects.create(name="team")
    sharing.share(owner, pipeline, team, Right.EDIT)
    sharing.share(owner, pipeline, stranger, Right.VIEW)
    assert held() == [Right.VIEW]
    team.user_set.add(stranger, owner)
    assert held() == [Right.EDIT]
    sharing.share(owner, pipeline, team, Right.RUN)
    assert held() == [Right.RUN]
    stranger.is_active = False
    stranger.save()
    assert held() == []


def test_neither_administrators_nor_nobody_hold_a_right(pipeline, admin_user, owner):
    sharing.share(owner, pipeline, Group.objects.create(name="empty"), Right.EDIT)
    assert not access.may(admin_user, pipeline, Right.VIEW) and not access.may(None, pipeline, Right.VIEW)


def test_the_sharing_page_gives_changes_and_ends_a_right(client, pipeline, post, owner, stranger):
    for right in (Right.EDIT, Right.VIEW):
        post(pipeline, "sharing/", {"holder": f"user:{stranger.pk}", "right": right})
        assert access.find(stranger, Pipeline, Right.VIEW, pk=pipeline.pk).right == right
    for holder, right in [
        (f"user:{stranger.pk}", Right.OWN),
        (f"user:{owner.pk}", 1),
        ("group:" + "9" * 30, 1),
        ("", ""),
    ]:
        assert post(pipeline, "sharing/", {"holder": holder, "right": right}).status_code == 302
    assert [each.right for each in pipeline.shares.all()] == [Right.VIEW]
    post(pipeline, "sharing/", {"remove": pipeline.shares.get().pk})
    assert not access.may(stranger, pipeline, Right.VIEW)


def test_a_shared_pipeline_does_not_lend_its_connection(client, payroll, post, vault, owner, stranger):
    page, api = payroll.get_absolute_url(), f"/api/pipelines/{payroll.pk}/"
    views = ["tables/0/source/preview/", "tables/0/source/preview/?all=1", "tables/0/source/"]
    for url in [*(page + each for each in views), page + "tables/0/source/columns/0/", api + "tables/0/preview/"]:
        assert b"classified" not in client.get(url).content
    assert b"no connection" in post(payroll, "run/").content
    run = finished(runs.start(payroll.revisions.get(), stranger))
    assert run.status == "failed" and "no connection" in str(run.errors)

    sharing.share(owner, vault, stranger, Right.VIEW)
    assert client.get(api + "tables/0/preview/").status_code == 422
    assert client.post("/connections/vault/test/").status_code == 403
    sharing.share(owner, vault, stranger, Right.RUN)
    assert client.get(api + "tables/0/preview/").json()["rows"] == [["classified"]]
    assert finished(runs.start(payroll.revisions.get(), stranger)).status == "succeeded"


@pytest.mark.parametrize("part", ["target", "rejects"])
def test_nobody_applies_what_writes_through_a_connection_that_they_lack(make, vault, owner, stranger, part):
    """The owner's schedule would run that revision."""
    ends = {"target": {"type": "csv", "path": "out.csv"}, part: {"type": "csv", "connection": "vault", "path": "x.csv"}}
    made = make({"name": "t", "source": {"type": "csv", "path": "in.csv"}} | ends, files={"in.csv": "a\n1\n"})
    sharing.share(owner, made, stranger, Right.EDIT)
    with pytest.raises(Invalid, match="no connection"):
        revisions.apply(access.find(stranger, Pipeline, Right.EDIT, pk=made.pk), made.version, stranger)


def test_a_queued_run_loses_a_connection_that_is_taken_away(payroll, vault, owner, stranger):
    sharing.share(owner, vault, stranger, Right.RUN)
    run = runs.start(payroll.revisions.get(), stranger)
    sharing.unshare(owner, vault.shares.get())
    assert finished(run).status == "failed"


def test_a_queued_run_fails_once_its_user_may_not_run_the_pipeline(pipeline, owner, stranger):
    sharing.share(owner, pipeline, stranger, Right.RUN)
    run = runs.start(revisions.apply(pipeline, pipeline.version, owner), stranger)
    sharing.share(owner, pipeline, stranger, Right.VIEW)
    assert finished(run).status == "failed" and "no longer" in str(run.errors)


def test_a_pipeline_that_nobody_acts_through_reaches_no_connection(payroll):
    with pytest.raises(Invalid, match="no connection"):
        WebEnvironment(Pipeline.objects.get(pk=payroll.pk)).connection("vault")


def test_an_import_uses_the_importers_connections_and_own_uploads(client, payroll, stranger):
    uploads.receive(payroll, "in.csv", io.BytesIO(b"a\n1\n"), 4)
    document = drafts.document_of(payroll)
    document["tables"].append({"name": "u", "source": {"type": "csv", "path": "in.csv"}})
    made = client.post("/api/pipelines/", document, content_type="application/json").json()["id"]
    assert "no connection" in client.get(f"/api/pipelines/{made}/tables/0/preview/").json()["detail"]
    assert not Pipeline.objects.get(pk=made).uploads.exists()


def test_a_shared_pipeline_does_not_lend_the_permission_for_commands(client, make, post, owner, stranger):
    owner.user_permissions.add(Permission.objects.get(codename="use_commands"))
    table = {"name": "t", "source": {"type": "csv", "path": "in.csv"}, "steps": [COMMAND]}
    made = make(table | {"target": {"type": "csv", "path": "out.csv"}}, files={"in.csv": "a\n1\n"})
    revision = revisions.apply(made, made.version, owner)
    post(made, "tables/0/1/command/try/")
    sharing.share(owner, made, stranger, Right.EDIT)
    client.force_login(stranger)
    api = f"/api/pipelines/{made.pk}/"
    refused = [
        client.get(api + "tables/0/preview/"),
        client.put(api + "tables/0/transformations/0/", COMMAND | {"command": "sort"}, "application/json"),
        client.post(api + "uploads/?name=tools.zip", b"x", "application/octet-stream"),
    ]
    assert all(each.status_code == 422 and "permission" in each.json()["detail"] for each in refused)
    assert finished(runs.start(revision, stranger)).status == "failed"


def test_the_right_to_run_starts_the_applied_revision_not_the_draft(client, pipeline, post, owner, stranger):
    revision = revisions.apply(pipeline, pipeline.version, owner)
    post(pipeline, "rename/", {"name": "Unfinished"})
    sharing.share(owner, pipeline, stranger, Right.RUN)
    client.force_login(stranger)
    post(pipeline, "run/")
    assert list(Run.objects.values_list("revision", "started_by")) == [(revision.pk, stranger.pk)]


def test_a_connection_is_replaced_only_with_the_right_to_edit(owner, stranger, vault):
    def form():
        return ConnectionForm(stranger, {"name": "vault", "kind": "mysql", "host": "db", "database": "d", "user": "u"})

    sharing.share(owner, vault, stranger, Right.RUN)
    assert list(form().errors) == ["name"]
    sharing.share(owner, vault, stranger, Right.EDIT)
    assert (allowed := form()).is_valid()
    assert (allowed.save().owner, Connection.objects.get().kind) == (owner, "mysql")


def test_a_shared_cookbook_is_used_saved_over_and_deleted_by_right(client, make, post, owner, stranger):
    saved = cookbooks.save(owner, "People", {"columns": [{"name": "theirs"}]}, replace=False)
    table = {"name": "t", "source": {"type": "csv", "path": "in.csv"}, "steps": [{"type": "cookbook"}]}
    own = make(table, files={"in.csv": "a\n1\n"}, user=stranger)
    client.force_login(stranger)

    def statuses():
        actions = ("use-cookbook", "overwrite-cookbook", "delete-cookbook")
        return [post(own, "tables/0/1/cookbook/", {"action": each, "id": saved.pk}).status_code for each in actions]

    assert statuses() == [422, 422, 422]
    sharing.share(owner, saved, stranger, Right.VIEW)
    assert statuses() == [200, 403, 403]
    assert drafts.document_of(own)["tables"][0]["steps"][0]["columns"] == [{"name": "theirs"}]
    sharing.share(owner, saved, stranger, Right.EDIT)
    assert statuses() == [200, 200, 403]


def test_the_audit_log_tells_who_changed_shared_and_ran_what(client, pipeline, post, owner, stranger):
    post(pipeline, "sharing/", {"holder": f"user:{stranger.pk}", "right": Right.EDIT})
    client.force_login(stranger)
    for value in "123":
        post(pipeline, "parameters/", {"name": "rate", "value": value})
    post(pipeline, "run/")
    client.post(f"/api/pipelines/{pipeline.pk}/runs/{Run.objects.get().pk}/cancel/")
    client.force_login(owner)
    client.delete(f"/api/pipelines/{pipeline.pk}/")
    stranger.delete()
    entries = AuditEntry.objects.filter(kind="pipelines.pipeline", subject="Test").order_by("pk")
    assert [f"{each.username} {each.action}" for each in entries] == [
        *("owner created", "owner uploaded", "owner shared"),
        *("stranger changed", "stranger applied", "stranger ran", "stranger cancelled", "owner deleted"),
    ]


def test_what_one_user_fetched_through_a_connection_is_not_kept_for_another(pipeline, owner, stranger):
    sharing.share(owner, pipeline, stranger, Right.EDIT)
    api_samples.keep(pipeline, step := {"connection": "crm"}, ['{"a": 1}'])
    recordings.Tested(WebEnvironment(pipeline)).keep(b"key", {"text": "classified"})
    target_columns.keep_samples(pipeline, target_columns.Found([], samples={"name": ["classified"]}))
    for user in (owner, stranger):
        acting = access.find(user, Pipeline, Right.EDIT, pk=pipeline.pk)
        tested = recordings.tested(WebEnvironment(acting))
        kept = [api_samples.answers_of(acting, step), tested, target_columns.samples(acting)]
        assert [bool(each) for each in kept] == [user == owner] * 3


def test_a_schedule_runs_as_whoever_set_it(payroll, post, vault, owner, stranger):
    post(payroll, "automation/", {"cron": "0 6 * * *", "zone": "UTC"})
    run = finished(triggers.fire(payroll.triggers.get()))
    assert (run.started_by, run.status) == (stranger, "failed")
    sharing.share(owner, vault, stranger, Right.RUN)
    assert finished(triggers.fire(payroll.triggers.get())).status == "succeeded"
