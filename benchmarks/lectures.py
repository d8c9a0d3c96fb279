"""How long after a clicker's key press the next step, or the reveal, is on screen.

    python -m benchmarks.lectures [NAME ...] [--dwell SECONDS]

Plays lectures in projector mode. A time runs from the key's event to the first frame after the title, the text
with its numbers and the last frame of every chart are drawn. The target is 300 ms.
"""

import argparse
import statistics
from collections.abc import Iterator

from playwright.sync_api import Page, sync_playwright

from ttmrf_core.teaching import Lecture
from ttmrf_core.teaching.shelf import read_shelf

from .harness import ROOT, VIEWPORT, chromium_options, dashboard

TARGET_MS = 300

# Whether the page shows this stop in full.
SHOWN = """([step, revealed]) => {
  const panels = [...document.querySelectorAll(".ttmrf-panel")];
  const drawn = (chart) => chart.matches(".ttmrf-stale") || !chart.offsetParent || chart.querySelector(".main-svg");
  return Boolean(document.querySelector(`.st-key-shown-${step}-${Number(revealed)}`))
    && document.querySelector(".st-key-lecture").dataset.stop === `${step}-${Number(revealed)}`
    && !document.querySelector(".st-key-script [data-stale=true], .st-key-script [data-testid=stSkeleton]")
    && panels.length === document.querySelectorAll(".st-key-view").length
    && panels.every((panel) => panel.ariaBusy === "false" && [...panel.querySelectorAll(".ttmrf-chart")].every(drawn));
}"""

# The page must stay complete and its charts unchanged for 300 ms; the time is that of the last change before.
_TIME = f"""(stop) => {{
  window.timed = new Promise((done) => (window.onPress = (pressed) => {{
    let [complete, changed] = [0, false];
    const observer = new MutationObserver((records) => {{
      changed ||= records.some(({{ target }}) => target.closest?.(".ttmrf-charts, .st-key-script"));
    }});
    observer.observe(document.body, {{ childList: true, subtree: true }});
    const look = () => requestAnimationFrame(() => setTimeout(() => {{
      if (!({SHOWN})(stop)) complete = 0;
      else if (changed || !complete) complete = performance.now();
      changed = false;
      if (!complete || performance.now() - complete < 300) return look();
      observer.disconnect();
      done(complete - pressed);
    }}));
    look();
  }}));
}}"""


def play(page: Page, origin: str, lecture: Lecture, dwell: float) -> Iterator[tuple[str, float, float]]:
    """For each press, the kind of change, its time, and the processor time of the page's thread, in ms."""
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy() -> float:
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return 1000 * next(float(metric["value"]) for metric in metrics if metric["name"] == "TaskDuration")

    first, *stops = lecture.stops()
    page.goto(f"{origin}/lectures?lecture={lecture.name}&projector=1")
    page.wait_for_function(SHOWN, arg=list(first))
    page.wait_for_timeout(10_000 * dwell)  # The server warms up while a class sits down.
    view = lecture.steps[0].run
    for stop in stops:
        page.wait_for_timeout(1000 * dwell)
        page.evaluate(_TIME, list(stop))
        start = busy()
        page.keyboard.press("PageDown")
        before, view = view, lecture.steps[stop.step - 1].run
        same = before and view and before.view == view.view
        kind = "reveal" if stop.revealed else "text only" if not view else "same view" if same else "another view"
        yield kind, float(page.evaluate("timed")), busy() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--dwell", type=float, default=3, help="seconds on each stop; a lecturer takes minutes")
    arguments = parser.parse_args()
    lectures = read_shelf([ROOT / "lectures"], {}).lectures
    with dashboard() as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(**chromium_options()).new_page(viewport=VIEWPORT)
        page.add_init_script("addEventListener('keydown', (event) => window.onPress?.(event.timeStamp), true)")
        page.set_default_timeout(600_000)
        print(f"| Lecture | Change | Within {TARGET_MS} ms | Median, worst ms | Page's processor ms |\n{'|---' * 5}|")
        for name in arguments.names or lectures:
            times = list(play(page, server.url, lectures[name], arguments.dwell))
            for kind in sorted({row[0] for row in times}):
                wall, processor = zip(*(row[1:] for row in times if row[0] == kind), strict=True)
                spreads = " | ".join(f"{statistics.median(ms):.0f}, {max(ms):.0f}" for ms in (wall, processor))
                print(f"| {name} | {kind} | {sum(ms <= TARGET_MS for ms in wall)} of {len(wall)} | {spreads} |")


if __name__ == "__main__":
    main()
