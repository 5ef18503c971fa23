"""Remakes explorer.png. From the repository's root: `python -m docs.images.make_explorer`."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.explorer import opened
from tests.support.servers.browser import chromium

COMMAND = [sys.executable, "-m", "lineagekit"]
SHOP = Path("samples/shop").resolve()

with tempfile.TemporaryDirectory() as folder, chromium() as browser:
    results, site = Path(folder, "results.json"), Path(folder, "site")
    # The faulty data fails its checks on purpose, so this one exits 1.
    subprocess.run([*COMMAND, "check", SHOP, "--run", "--data", SHOP / "data-faulty", "--out", results])
    subprocess.run([*COMMAND, "build", SHOP, "--results", results, "--out", site], check=True)
    url = f"{(site / 'explorer.html').as_uri()}#dataset=mart.customer_value&column=lifetime_value"
    with opened(browser, url, viewport={"width": 1440, "height": 640}) as tab:
        tab.page.screenshot(path=Path(__file__).with_name("explorer.png"))
