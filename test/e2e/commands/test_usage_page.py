"""The page of `allot usage -o html`, as Chromium lays it out."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
import yaml

from harness.organisation import run_allot
from harness.programs import ROOT

RECORDS = ROOT / "docs" / "examples" / "usage-records.yaml"
MARKUP = '"><script>document.title="ran"</script><img src=x>' + "long" * 40
WIDTHS = {"wide": 1280, "narrow": 360}

# A headless window cannot be as narrow as a phone, but a frame can.
MEASURE = """
const measure = (frame) => {
  const page = frame.contentDocument, all = (selector) => [...page.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  return {
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    spilling: all(".card *").filter((one) => box(one).right > box(one.closest(".card")).right + 1).length,
    columns: new Set(all(".card").map((card) => box(card).left)).size,
    charts: all("svg").map((svg) => ["peak", "average"].map((name) => box(svg.querySelector("." + name)).height)),
    active: all("script, img, iframe, a").length,
    fetched: frame.contentWindow.performance.getEntriesByType("resource").length,
    text: page.body.innerText,
  };
};
onload = () => document.body.textContent = JSON.stringify(
  Object.fromEntries([...document.querySelectorAll("iframe")].map((frame) => [frame.id, measure(frame)])));
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """What Chromium measures at each width. One name in the records is markup, and one record has a gap."""
    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium was not found. `deploy/setup test` gets it.")
    folder = tmp_path_factory.mktemp("page")
    records = list(yaml.safe_load_all(RECORDS.read_text()))
    records[0]["spec"]["gaps"] = [{"from": "2026-11-10T08:00:00Z", "until": "2026-11-10T08:02:00Z"}]
    for row in records[1]["spec"]["rows"]:
        row.update({field: MARKUP for field in ("namespace", "resource") if row.get(field) in ("web", "pods")})
    (folder / "records.yaml").write_text(yaml.safe_dump_all(records))
    page = run_allot("usage", "--state", folder / "records.yaml", "--until=2026-11", "--output=html").stdout

    frames = "".join(f'<iframe id="{name}" width="{width}" height="800" srcdoc="{html.escape(page)}"></iframe>'
                     for name, width in WIDTHS.items())
    (folder / "frames.html").write_text(f'<meta charset="utf-8"><script>{MEASURE}</script>{frames}')
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-sync",
             "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder}/profile",
             *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    shown = subprocess.run([chromium, *flags, "--dump-dom", (folder / "frames.html").as_uri()], capture_output=True,
                           text=True, timeout=180, check=True).stdout
    return json.loads(html.unescape(re.search("<body>(.*)</body>", shown, re.S)[1]))


@pytest.mark.parametrize("width, columns", [("wide", 3), ("narrow", 1)])
def test_the_page_fits_its_window_and_draws_each_chart(seen, width, columns):
    page = seen[width]
    assert (page["overflow"], page["spilling"], page["columns"]) == (0, 0, columns)
    assert len(page["charts"]) == 6 and all(peak > average > 10 for peak, average in page["charts"])
    assert "There is a gap from 2026-11-10T08:00:00Z to 2026-11-10T08:02:00Z" in page["text"]


def test_names_stay_text_and_nothing_is_fetched(seen):
    page = seen["wide"]
    assert MARKUP in page["text"] and (page["active"], page["fetched"]) == (0, 0)
