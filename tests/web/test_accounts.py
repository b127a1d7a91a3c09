import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group, Permission
from django.core.cache import cache
from django.test import Client
from django.utils import timezone

from pipelines.models.accounts import Invitation, SignInAttempts
from pipelines.models.audit import AuditEntry
from pipelines.people import lockout

OLD, NEW = "simmer-gently-42", "boil-briskly-77"


@pytest.fixture(autouse=True)
def _no_mail_sent_yet():
    cache.clear()


@pytest.fixture
def cook(django_user_model):
    return django_user_model.objects.create_user("cook", "cook@example.com", OLD, is_staff=True)


def sign_in(password, name="cook", url="/sign-in/"):
    return Client().post(url, {"username": name, "password": password})


def invite(client, **more):
    return client.post("/admin/pipelines/invitation/add/", {"name": "New cook"} | more).context["links"][0][1]


def join(link, name, password=NEW):
    return Client().post(link, {"username": name, "password1": password, "password2": password}).status_code


def act_on(admin_client, user, action):
    return admin_client.post("/admin/auth/user/", {"action": action, "_selected_action": user.pk})


def reset(link):
    return (client := Client()).post(client.get(link).url, {"new_password1": NEW, "new_password2": NEW})


def test_an_invitation_makes_one_ordinary_account_in_its_groups(admin_client, django_user_model):
    link = invite(admin_client, groups=[Group.objects.create(name="team").pk], email="new@example.com")
    assert link.split("/")[-2] not in str(Invitation.objects.values())
    assert [join(link, "new", "short"), join(link, "ADMIN"), join(link, "new"), join(link, "x")] == [200, 200, 302, 404]
    user = django_user_model.objects.get(username="new")
    assert (user.is_staff, user.email, user.groups.get().name) == (False, "new@example.com", "team")
    assert sign_in(NEW, "new").status_code == 302


def test_an_expired_or_guessed_invitation_makes_none(admin_client):
    link = invite(admin_client)
    assert join("/join/guess/", "new") == 404
    Invitation.objects.update(expires=timezone.now())
    assert join(link, "new") == 404


def test_the_permission_to_invite_gives_no_way_into_a_group(client, cook):
    cook.user_permissions.add(Permission.objects.get(codename="add_invitation"))
    client.force_login(cook)
    invite(client, groups=[Group.objects.create(name="payroll").pk])
    assert not Invitation.objects.get().groups.exists()


@pytest.mark.parametrize("url", ["/sign-in/", "/admin/login/"])
def test_repeated_failures_lock_a_name_for_a_while(cook, url):
    for name in ("cook", "nobody"):
        for _attempt in range(lockout.ATTEMPTS):
            assert b"Too many" not in sign_in("wrong", name, url).content
        assert b"Too many" in sign_in(OLD, name, url).content
    assert AuditEntry.objects.get(action="locked").subject == "cook"
    SignInAttempts.objects.update(last=timezone.now() - timedelta(minutes=lockout.MINUTES, seconds=1))
    assert sign_in(OLD, url=url).status_code == 302


def test_signing_in_forgets_earlier_failures(cook):
    for _round in range(2):
        for _attempt in range(lockout.ATTEMPTS - 1):
            sign_in("wrong")
        assert sign_in(OLD).status_code == 302


def test_an_administrator_finds_and_ends_a_lockout(admin_client, cook):
    for _attempt in range(lockout.ATTEMPTS):
        sign_in("wrong")
    assert list(admin_client.get("/admin/auth/user/?locked=yes").context["cl"].result_list) == [cook]
    act_on(admin_client, cook, "unlock")
    assert sign_in(OLD).status_code == 302


def test_changing_a_password_needs_the_old_one_and_ends_other_sessions(cook):
    here, elsewhere = Client(), Client()
    here.force_login(cook)
    elsewhere.force_login(cook)
    for old, status in (("wrong", 200), (OLD, 302)):
        data = {"old_password": old, "new_password1": NEW, "new_password2": NEW}
        assert here.post("/account/password/", data).status_code == status
    assert (here.get("/").status_code, elsewhere.get("/").status_code) == (200, 302)


def test_an_administrators_reset_link_works_once_and_ends_a_lockout(admin_client, cook):
    for _attempt in range(lockout.ATTEMPTS):
        sign_in("wrong")
    link = act_on(admin_client, cook, "make_reset_links").context["links"][0][1]
    reset(link)
    assert b"no longer works" in Client().get(link).content
    assert sign_in(NEW).status_code == 302


def test_a_reset_link_is_mailed_once_and_only_if_mail_is_set_up(client, cook, settings, mailoutbox):
    settings.EMAIL_HOST = ""
    assert b"Ask an administrator" in client.post("/forgotten/", {"email": cook.email}).content
    settings.EMAIL_HOST = "mail.example.com"
    for address in (cook.email, cook.email, "nobody@example.com"):
        assert client.post("/forgotten/", {"email": address}).url == "/sign-in/"
    assert [each.to for each in mailoutbox] == [[cook.email]]
    reset(re.search(r"http\S+", mailoutbox[0].body)[0])
    assert sign_in(NEW).status_code == 302
