"""The browser of the other tests notices what it is there to notice."""
import pytest


@pytest.mark.parametrize("markup, complaint", [
    ("<script>missing()</script>", "missing is not defined"),
    ("<script>Promise.reject(new Error('unheard'))</script>", "unheard"),
    ("<meta http-equiv=Content-Security-Policy content=\"default-src 'none'\"><p style=color:red>",
     "Content Security Policy")])
def test_an_error_in_a_page_is_reported(browser, tmp_path, markup, complaint):
    page = tmp_path / "page.html"
    page.write_text(f"<!doctype html>{markup}")
    assert complaint in browser.wait(browser.open(page.as_uri()).errors)[0]
