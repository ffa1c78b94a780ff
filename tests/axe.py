"""axe-core's audit of a page's accessibility. A test that uses it has the marker `book`."""

from pathlib import Path

AXE = Path(__file__).parents[1] / "node_modules" / "axe-core" / "axe.min.js"


def serious_faults(page):
    """A line for each serious or critical fault in what a Playwright page shows now."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text(encoding="utf-8"))  # a page's policy may forbid a script tag
    audit = page.evaluate("axe.run(document, {resultTypes: ['violations']})")
    return [
        f"{rule['id']} at {node['target']}: {node['failureSummary']}"
        for rule in audit["violations"]
        for node in rule["nodes"]
        if node["impact"] in ("serious", "critical")
    ]
