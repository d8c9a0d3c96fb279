"""A browser tab on the dashboard, in a user's terms."""

from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import Error, expect

from benchmarks.harness import AT_REST, FORWARD, VIEWPORT, WATCH

# All that is drawn: the marks in their order, and then the ticks, whose order does not show.
PICTURE = """() => [...document.querySelectorAll(".js-plotly-plot")].flatMap((plot) => {
  const describe = (selector) => [...plot.querySelectorAll(selector)].map((mark) => [
    ...["d", "transform", "x", "y", "href", "xlink:href"].map((name) => mark.getAttribute(name)),
    ...["fill", "fillOpacity", "stroke", "strokeWidth", "opacity"].map((name) => getComputedStyle(mark)[name]),
    mark.textContent,
  ].join(" "));
  return [...describe(".trace path, .trace text, .hm image"), ...describe(".xtick text, .ytick text").sort()];
})"""

FITTED = """() => [...document.querySelectorAll(".js-plotly-plot")].every((plot) => {
  const { width, height } = plot.getBoundingClientRect();
  return width < 10 || `${[width, height].map(Math.floor)}` === `${[plot.layout.width, plot.layout.height]}`;
})"""

# The lectures' uploaders are enabled once the page has no more to ask of the server.
RESTING = "!document.querySelector('.ttmrf-panel') && document.querySelector('.st-key-lecture [type=file]:enabled')"


def upload(place, name, content, which=0):
    """Give text or bytes to one of the file inputs in `place`."""
    expect(box := place.locator("input[type=file]").nth(which)).to_be_enabled()
    data = content.encode() if isinstance(content, str) else content
    box.set_input_files({"name": name, "mimeType": "text/plain", "buffer": data})


def resting_place(origin):
    """A page without a panel, on which a tab waits for the next test."""
    return f"{origin}/lectures#resting"


class Tab:
    def __init__(self, page, origin):
        self.page, self.origin, self.errors, self.foreign_requests = page, origin, [], []
        self.panel, self.reading = page.locator(".ttmrf-panel"), page.locator(".ttmrf-reading")
        self._listeners, self._altered, self._visited_lectures = [], False, False
        self._running = page.url == resting_place(origin)
        self.on("pageerror", lambda error: self.errors.append(error))
        self.on("framenavigated", self._note_visit)
        self.on("request", self._check_origin)
        self.on("websocket", self._check_origin)

    def on(self, event, listener):
        self._listeners.append((event, listener))
        self.page.on(event, listener)

    def altered(self):
        """The page, for a change that cannot be taken back, such as a route. No later test will get it."""
        self._altered, self._running = True, False
        return self.page

    def leave(self, keep):
        """The session goes on to the next test, unless it may hold a student's work."""
        try:
            if keep and not self._altered and not self._visited_lectures and self.panel.count():
                self._rest()
            else:
                self.page.goto(f"{self.origin}/_stcore/health")  # blank, and of the same origin, so in the same process
                self.page.evaluate("localStorage.clear()")
        except Error:  # Its server has ended.
            keep = False
        for event, listener in self._listeners:
            self.page.remove_listener(event, listener)
        if keep and not self._altered:
            self.page.set_viewport_size(VIEWPORT)
            self.page.emulate_media(color_scheme="light")
            return
        if keep:  # Its successor keeps the process alive, and the scripts that it has compiled.
            self.page.context.new_page().goto(f"{self.origin}/_stcore/health")
        self.page.close()

    def _rest(self):
        self.page.evaluate("delete window.watched")
        self.page.mouse.up()
        self.page.mouse.move(0, 0)
        self.page.evaluate(FORWARD, resting_place(self.origin))
        self.page.wait_for_function(RESTING)

    def _note_visit(self, frame):
        self._visited_lectures |= "/lectures" in frame.url

    def _check_origin(self, request):
        address = urlsplit(request.url.removeprefix("blob:"))
        if address.scheme != "data" and address.netloc != urlsplit(self.origin).netloc:
            self.foreign_requests.append(request.url)

    def go(self, address):
        """Load an address. A test's first is reached as by Forward if the dashboard is running in this tab."""
        address = address if "://" in address else f"{self.origin}/{address}"
        if self._running and not self._visited_lectures and "/lectures" not in address:
            self.page.evaluate(FORWARD, address)
        else:
            self.page.goto(address)
        self._running = False
        return self

    def open(self, address):
        return self.go(address).settle()

    def load(self, address):
        self._running = False
        return self.open(address)

    def settle(self):
        self.page.wait_for_selector(AT_REST)
        self.page.wait_for_selector(".js-plotly-plot .main-svg")
        return self.fitted()

    def fitted(self):
        """Wait until the layout has settled, and each chart has been drawn for its size."""
        self.frames(3).page.wait_for_function(FITTED)
        return self

    def frames(self, count):
        self.page.evaluate("async (count) => { while (count--) await new Promise(requestAnimationFrame); }", count)
        return self

    def uploader(self, label):
        return self.page.get_by_test_id("stFileUploader").filter(has_text=label)

    def slider(self, key):
        return self.page.locator(f'input[name="{key}"]')

    def expect_value(self, key, text):
        expect(self.slider(key)).to_have_attribute("aria-valuetext", text)

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.page.url).query))

    def wait_for_link(self, **expected):
        self.page.wait_for_function(
            "(link) => Object.entries(link).every(([k, v]) => new URLSearchParams(location.search).get(k) === v)",
            arg=expected,
        )

    def picture(self):
        return [*self.page.evaluate(PICTURE), self.reading.inner_text()]

    def point_on(self, key, share):
        box = self.slider(key).bounding_box()
        return box["x"] + 10 + share * (box["width"] - 20), box["y"] + box["height"] / 2

    def grab(self, key):
        """Press the thumb, and start to record what is drawn."""
        self.page.mouse.move(*self.point_on(key, self.slider(key).evaluate("slider => slider.value / slider.max")))
        self.page.mouse.down()
        self.slider(key).evaluate(WATCH)

    def move(self, key, share):
        """Move the held thumb, and wait until the reading has followed."""
        before = self.reading.inner_text()
        self.page.mouse.move(*self.point_on(key, share))
        expect(self.reading).not_to_have_text(before)

    def release(self):
        address = self.page.url
        self.page.mouse.up()
        self.page.wait_for_function("(address) => location.href !== address", arg=address)
        return self.settle()

    def chart_point(self, chart, across, down):
        box = self.page.locator(f'[data-chart="{chart}"] .nsewdrag').first.bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def ranges(self, chart):
        plot = self.page.locator(f'[data-chart="{chart}"] .js-plotly-plot')
        return plot.evaluate("plot => [plot._fullLayout.xaxis.range, plot._fullLayout.yaxis.range]")
