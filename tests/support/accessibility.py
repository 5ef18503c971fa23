"""axe-core, run on a page that Playwright has open."""

from tests.support.tiers import need_module

_SERIOUS_FAULTS = """async (options) => {
  const { violations } = await axe.run({ resultTypes: ["violations"], preload: false, ...options });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
}"""
_RULES_OF_COLOUR = {"runOnly": ["color-contrast", "link-in-text-block"]}


def serious_faults(page):
    """What axe-core rates serious or critical in the page as it stands, in the light theme and the dark.

    The page must be following the system's theme, and is left in the light one.
    """
    need_module("axe_playwright_python")
    from axe_playwright_python.base import AXE_SCRIPT

    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    faults = []
    for theme, options in {"dark": _RULES_OF_COLOUR, "light": {}}.items():
        page.emulate_media(color_scheme=theme)
        faults += [f"{theme}: {fault}" for fault in page.evaluate(_SERIOUS_FAULTS, options)]
    return faults
