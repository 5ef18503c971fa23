"""Remakes explorer.png. From the repository's root: `python -m docs.images.make_explorer`."""

import tempfile
from pathlib import Path

import lineagekit
from lineagekit.export.explorer import explorer_page
from tests.support.browser import chromium
from tests.support.explorer import opened

with tempfile.TemporaryDirectory() as folder, chromium() as browser:
    file = Path(folder, "index.html")
    file.write_text(explorer_page(lineagekit.from_project("samples/shop").to_document()), encoding="utf-8")
    url = f"{file.as_uri()}#dataset=mart.customer_value&column=lifetime_value"
    with opened(browser, url, viewport={"width": 1440, "height": 600}) as tab:
        tab.page.screenshot(path=Path(__file__).with_name("explorer.png"))
