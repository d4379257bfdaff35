import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

expect.set_options(timeout=30_000)


@pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")
def test_the_explorer_uploads_and_saves_a_model_whose_report_fits_a_phone(address):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(base_url=address)
        fetched, errors = [], []
        page.on("request", lambda request: fetched.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))

        page.goto("/docs")
        for name, expected in [("Computing-cv", "200"), ("Datasets-upload_dataset", "201")]:
            operation = page.locator(f"#operations-{name}")
            operation.locator(".opblock-summary-control").click()
            expect(operation.locator("textarea")).not_to_be_empty()
            operation.get_by_role("button", name="Execute").click()
            status = operation.locator(".live-responses-table tbody .response-col_status")
            expect(status).to_have_text(expected)

        page.set_viewport_size({"width": 360, "height": 740})
        page.goto("/v1/models/rents/report")
        expect(page.get_by_role("heading", level=1)).to_have_text("rents, version 1")
        expect(page.locator("figure > svg")).to_have_count(4)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    assert not errors
    assert all(url.startswith((address, "data:")) for url in fetched)
