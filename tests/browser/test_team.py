from playwright.sync_api import expect

from tests.stockpot_server import PASSWORD


def test_someone_is_invited_and_given_more_rights_step_by_step(page, browser, server):
    page.goto(server.url + "/admin/")
    page.get_by_role("link", name="Invite someone").click()
    page.get_by_label("For whom").fill("New cook")
    page.get_by_role("button", name="Save").click()
    with browser.new_context() as context:
        guest = context.new_page()
        guest.goto(page.get_by_label("New cook").input_value())
        guest.get_by_label("Username").fill("cook")
        guest.get_by_label("Password", exact=True).fill(PASSWORD)
        guest.get_by_label("Password confirmation").fill(PASSWORD)
        guest.get_by_role("button", name="Create account").click()
        guest.wait_for_url(server.url + "/")

        page.goto(server.url)
        page.get_by_role("button", name="How sorted is this file?").click()
        page.wait_for_url("**/tables/**")
        step = page.url
        page.get_by_role("link", name="Share").click()
        page.get_by_label("Person or group").select_option(label="cook")
        page.get_by_role("button", name="Share", exact=True).click()
        right = page.get_by_label("Right of cook")
        expect(right).to_have_value("1")

        guest.goto(step)
        expect(guest.locator(".preview table")).to_be_visible()
        expect(guest.get_by_label("Formula")).to_be_disabled()

        with page.expect_response(lambda each: each.request.method == "GET" and each.url.endswith("/sharing/")):
            right.select_option(label="Edit")
        guest.reload()
        expect(guest.get_by_label("Formula")).to_be_enabled()

        right.select_option(label="View")
        expect(right.locator("[selected]")).to_have_text("View")
        guest.get_by_label("Formula").fill("1")
        expect(guest.locator("#alerts")).to_contain_text("Ask admin for the right to edit it")
