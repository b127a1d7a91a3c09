import re
from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest
from django.core import mail
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone, translation
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pipelines.automation import cron, notices, scheduler, triggers
from pipelines.editing import drafts, revisions
from pipelines.models import Run
from pipelines.models.connections import Host
from pipelines.models.shares import Share
from pipelines.models.triggers import Notice, Trigger
from pipelines.people.rights import Right
from pipelines.refusals import Refused
from pipelines.running import endings, retention, runs
from tests.api import reply, serving
from tests.kitchen import calc


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.fixture
def applied(owner):
    def pipeline(name="Share", user=owner):
        table = {"name": "t", "steps": [calc("part", "12 / $parts")], "target": {"type": "csv", "path": "out.csv"}}
        made = drafts.create(user, {"name": name, "parameters": {"parts": 3}, "tables": [table]})
        revisions.apply(made, made.version, user)
        return made

    return pipeline


@pytest.fixture
def dish(applied):
    return applied()


def schedule(pipeline, user, expression="*/5 * * * *", **more):
    trigger = Trigger(pipeline=pipeline, kind="schedule", cron=expression, zone="Europe/Berlin", **more)
    triggers.save(trigger, user)
    return trigger


def follow(pipeline, upstream, user):
    triggers.save(trigger := Trigger(pipeline=pipeline, kind="pipeline", upstream=upstream), user)
    return trigger


def finished(run):
    runs.execute(run.pk)
    endings.after_run(run)
    return Run.objects.get(pk=run.pk)


def ran(pipeline, **parameters):
    return finished(runs.start(pipeline.revisions.first(), pipeline.owner, parameters))


def result(run):
    return float((run.folder / "out.csv").read_text().split()[1])


@pytest.mark.parametrize(
    ("expression", "after", "expected"),
    [
        ("30 2 * * *", "2027-03-27T12:00", ["2027-03-28T01:00", "2027-03-29T00:30"]),  # 02:30 does not exist
        ("0,30 2 * * *", "2027-03-27T12:00", ["2027-03-28T01:00", "2027-03-29T00:00"]),
        ("30 2 * * *", "2027-10-30T12:00", ["2027-10-31T00:30", "2027-11-01T01:30"]),  # it exists twice
        ("30 2 * * *", "2027-10-31T01:10", ["2027-11-01T01:30"]),  # asked during the second pass
        ("0 * * * *", "2027-10-30T23:30", ["2027-10-31T00:00", "2027-10-31T01:00", "2027-10-31T02:00"]),
    ],
)
def test_times_across_clock_changes(expression, after, expected):
    assert list(islice(cron.times(expression, "Europe/Berlin", utc(after)), len(expected))) == list(map(utc, expected))


def test_a_schedule_in_words():
    assert cron.in_words("0 6 * * 1-5") == "At 06:00, Monday through Friday"
    assert re.fullmatch(r"At 06:00, on day 1 of the month\. Also: At 06:00, only on Monday", cron.in_words("0 6 1 * 1"))
    with translation.override("de"):
        assert "Montag" in cron.in_words("0 6 * * 1")


@pytest.mark.parametrize(
    ("expression", "zone", "reason"),
    [
        ("* * * * * *", "UTC", "five fields"),
        ("0 25 * * *", "UTC", r"“25” cannot stand in field 2 \(hour\)"),
        ("0 0 30 2 *", "UTC", "never comes"),
        ("@daily", "../Berlin", "not a time zone"),
    ],
)
def test_a_wrong_schedule_is_explained(expression, zone, reason):
    with pytest.raises(Refused, match=reason):
        cron.checked(expression, zone, timezone.now())


_PIECES = st.sampled_from(["*", "*", "1", "2", "5", "7", "0", "L", "LW", "MON", "feb", "/", "-", ",", "#", "é"])
_FIELD = st.one_of(st.just("*"), st.just("2"), st.lists(_PIECES, min_size=1, max_size=4).map("".join))


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(_FIELD, min_size=5, max_size=5).map(" ".join))
def test_any_expression_is_refused_or_has_words_and_a_time(expression):
    now = utc("2027-10-31T01:10")
    try:
        expression = cron.checked(expression, "Europe/Berlin", now)
    except Refused:
        return
    assert cron.in_words(expression) and cron.next_time(expression, "Europe/Berlin", now) > now


def test_a_time_fires_once_for_two_schedulers_and_a_clock_set_back(dish, owner):
    trigger = schedule(dish, owner)
    scheduler.tick(trigger.due - timedelta(seconds=1))
    assert not Run.objects.exists()
    scheduler.tick(trigger.due)
    run = finished(Run.objects.get())
    scheduler.take_turn(trigger, trigger.due)  # another scheduler read the trigger before the first moved it
    for minutes in (-60, 0, 4):
        scheduler.tick(trigger.due + timedelta(minutes=minutes))
    assert (Run.objects.count(), run.started_by, run.cause, result(run)) == (1, owner, "schedule", 4)


def test_missed_times_make_one_run_and_a_schedule_never_overlaps(dish, owner, client):
    later = schedule(dish, owner).due + timedelta(days=3)
    for minutes in (0, 0, 5):
        scheduler.tick(later + timedelta(minutes=minutes))
    assert "A time was skipped" in client.get(f"{dish.get_absolute_url()}automation/").text
    finished(Run.objects.get())
    scheduler.tick(later + timedelta(minutes=10))
    assert Run.objects.count() == 2 and Trigger.objects.get().remark is None


def test_the_right_to_run_is_checked_each_time(dish, stranger, client):
    share = Share.objects.create(pipeline=dish, user=stranger, right=Right.RUN)
    due = schedule(dish, stranger).due
    scheduler.tick(due)
    assert finished(Run.objects.get()).started_by == stranger
    share.delete()
    scheduler.tick(due + timedelta(minutes=5))
    assert Run.objects.count() == 1
    assert "stranger may no longer run" in client.get(f"{dish.get_absolute_url()}automation/").text


def test_whoever_changes_a_trigger_becomes_its_user(dish, owner, stranger, client, post):
    trigger, share = schedule(dish, owner), Share.objects.create(pipeline=dish, user=stranger, right=Right.RUN)
    address, form = f"automation/?trigger={trigger.pk}", {"cron": "@daily", "zone": "UTC", "parameter:parts": "6"}
    client.force_login(stranger)
    assert post(dish, address, form).status_code == 403
    assert post(dish, f"automation/triggers/{trigger.pk}/", {"action": "delete"}).status_code == 403
    Share.objects.filter(pk=share.pk).update(right=Right.EDIT)
    assert post(dish, address, form | {"parameter:parts": "six"}).status_code == 422
    assert post(dish, address, form).status_code == 302
    trigger.refresh_from_db()
    assert (trigger.user, trigger.cron, trigger.parameters) == (stranger, "0 0 * * *", {"parts": "6"})
    post(dish, f"automation/triggers/{trigger.pk}/", {"action": "pause"})
    scheduler.tick(trigger.due)
    assert not Run.objects.exists()


def test_values_that_a_new_revision_does_not_take_fail_a_run(dish, owner):
    trigger = schedule(dish, owner, parameters={"parts": "6"})
    dish.revisions.create(number=2, document={"format": 1, "tables": []})
    scheduler.tick(trigger.due)
    assert "no parameter “parts”" in str(runs.errors_of(Run.objects.get(status="failed"))[0])


def test_a_pipeline_follows_only_successes_and_only_once(applied, owner):
    first, second = applied(), applied()
    trigger = follow(second, first, owner)
    ran(first, parts="0")
    assert not trigger.runs.exists()
    run = ran(first)
    finished(trigger.runs.get())
    endings.after_run(run)
    assert trigger.runs.count() == 1
    Run.objects.filter(pk=run.pk).update(followed_up=False)  # as if its worker had died at the very end
    scheduler.tick()
    assert trigger.runs.count() == 2


def test_pipelines_cannot_start_each_other_in_a_circle(applied, owner, stranger, post):
    a, b, c = applied(), applied(), applied()
    follow(b, a, owner), follow(c, b, owner)
    for upstream in (a, c):
        with pytest.raises(Refused, match="circle"):
            follow(a, upstream, owner)
    assert post(a, "automation/?kind=pipeline", {"upstream": applied(user=stranger).pk}).status_code == 422
    Trigger.objects.create(pipeline=a, kind="pipeline", upstream=c, user=owner)  # saved at the same moment
    ran(c)
    assert Run.objects.count() == 1


def test_a_webhook_needs_its_own_secret(dish, client, post):
    def secret_in(page):
        return re.search(r"stockpot_hook_[\w-]+", page.text)[0]

    def call(hook, secret, body=""):
        headers = {"Authorization": f"Bearer {secret}"}
        return client.post(f"/api/hooks/{hook.pk}/", body, content_type="application/json", headers=headers)

    closed_secret = secret_in(post(dish, "automation/?kind=webhook"))
    secret = secret_in(post(dish, "automation/?kind=webhook", {"takes_parameters": "on"}))
    closed, hook = Trigger.objects.all()
    assert [call(hook, wrong).status_code for wrong in ("", closed_secret)] == [401, 401]
    assert call(hook, secret, '{"parameters": {"parts": "x"}}').status_code == 422
    assert call(hook, secret, "[1]").status_code == 400
    for each, its_secret, expected in ((hook, secret, 6), (closed, closed_secret, 4)):
        answer = call(each, its_secret, '{"parameters": {"parts": 2}}')
        assert answer.status_code == 202 and result(finished(Run.objects.get(pk=answer.json()["run"]))) == expected
    renewed = secret_in(post(dish, f"automation/triggers/{hook.pk}/", {"action": "renew"}))
    assert call(hook, secret).status_code == 401
    assert [call(hook, renewed).status_code for _ in range(triggers.MOST_WAITING + 1)][-2:] == [202, 429]


def test_a_run_by_hand_takes_parameters(dish, client, post):
    assert "not a number" in post(dish, "run/", {"parameter:parts": "many"}).text
    post(dish, "run/", {"parameter:parts": "4"})
    assert result(finished(Run.objects.get())) == 3
    address = f"/api/pipelines/{dish.pk}/runs/"
    answers = [
        client.post(address, f'{{"parameters": {each}}}', content_type="application/json")
        for each in ('{"parts": 1.50}', '{"prats": 1}', '{"parts": [1]}')
    ]
    assert [each.status_code for each in answers] == [201, 422, 400]
    assert answers[0].json()["parameters"] == {"parts": "1.50"}


def test_a_failure_is_mailed_once(applied, owner, settings):
    settings.EMAIL_HOST, settings.SITE_URL = "mail.invalid", "https://stockpot.example"  # tests keep mail in memory
    dish = applied("Two\nlines")
    notices.add_recipient(dish, owner, "cook@example.com")
    ran(dish)
    failed = ran(dish, parts="0")
    notices.send_due(), notices.send_due(timezone.now() + timedelta(days=1))
    [sent] = mail.outbox
    assert (sent.to, sent.subject) == (["cook@example.com"], f"Run {failed.pk} of “Two lines” failed.")
    assert "zero" in sent.body and f"https://stockpot.example{failed.get_absolute_url()}" in sent.body


def test_a_failure_webhook_is_guarded_and_tried_again(dish, owner, client):
    with serving() as api:
        answers = iter([reply("busy", 500), reply("ok")])
        api.answer = lambda call: next(answers)
        notices.add_recipient(dish, owner, f"http://{api.host}/hook/s3cret")
        failed, now = ran(dish, parts="0"), timezone.now()
        notices.send_due(now)
        page = client.get(f"{dish.get_absolute_url()}automation/").text
        assert not api.calls and "must allow this host" in page and "s3cret" not in page
        Host.objects.create(name=api.host)
        for hours in (1, 1, 2, 3):
            notices.send_due(now + timedelta(hours=hours))
        assert [call.json["run"] for call in api.calls] == [failed.pk] * 2 and not Notice.objects.exists()


@pytest.mark.parametrize("address", ["", "cook", "a@example.com\nBcc: b@example.com", "ftp://example.com/x"])
def test_a_wrong_recipient_is_refused(dish, post, address):
    assert post(dish, "automation/recipients/", {"address": address}).status_code == 422


def test_old_runs_expire_with_their_files(dish, settings, django_capture_on_commit_callbacks):
    old, latest, _failed = ran(dish), ran(dish), ran(dish, parts="0")
    waiting = runs.start(dish.revisions.first(), dish.owner)
    assert retention.expire(timezone.now() + timedelta(days=settings.RETENTION_DAYS - 1)) == 0
    with django_capture_on_commit_callbacks(execute=True):
        assert retention.expire(timezone.now() + timedelta(days=settings.RETENTION_DAYS + 1)) == 2
    assert list(Run.objects.all()) == [waiting, latest] and latest.folder.exists() and not old.folder.exists()


def test_lists_make_as_many_queries_at_ten_thousand_runs(dish, applied, owner, stranger, client):
    def queries():
        pages = ["/runs/", "/runs/?page=300&status=succeeded", f"/api/pipelines/{dish.pk}/runs/"]
        with CaptureQueriesContext(connection) as made:
            for page in [*pages, "/", dish.get_absolute_url(), f"{dish.get_absolute_url()}automation/"]:
                assert client.get(page).status_code == 200
        return len(made)

    def add(count):
        both, now = [dish.revisions.get(), applied().revisions.get()], timezone.now()
        same = {"started_by": owner, "trigger": trigger, "started": now, "finished": now + timedelta(seconds=2)}
        statuses = Run.Status.values
        Run.objects.bulk_create(
            Run(revision=both[at % 2], status=statuses[at % 5], written=at, **same) for at in range(count)
        )

    trigger = schedule(dish, owner)
    add(10)
    few = queries()
    add(10_000)
    assert queries() == few
    client.force_login(stranger)
    assert "Share" not in client.get(f"/runs/?pipeline={dish.pk}").text


def test_the_dashboard_is_sent_again_only_when_it_changes(dish, client, post):
    run = runs.start(dish.revisions.get(), dish.owner)
    shown = {"X-Shown": client.get("/runs/").context["state"]}
    assert client.get("/runs/", headers=shown).status_code == 204
    post(dish, f"runs/{run.pk}/cancel/", {"back": "1"})
    assert "Cancelled" in client.get("/runs/", headers=shown).text


def test_the_admin_lists_and_pauses_triggers(dish, owner, admin_client):
    trigger = schedule(dish, owner)
    for page in ("trigger/?q=Sh", f"trigger/{trigger.pk}/change/", "recipient/", "watermark/"):
        assert admin_client.get(f"/admin/pipelines/{page}").status_code == 200
    admin_client.post("/admin/pipelines/trigger/", {"action": "pause", "_selected_action": trigger.pk})
    assert not Trigger.objects.get().enabled
