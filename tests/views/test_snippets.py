"""A view's snippet is a program on the public API whose `plotted` holds numbers that the view draws."""

import ast
import importlib
import time

import numpy as np

from tests.views.test_every_view import every_view, quick
from ttmrf_core.views import own_model, uploads
from ttmrf_core.views.controls import Choice, Slider
from ttmrf_core.views.settings import link_text
from ttmrf_core.views.snippets import program


def all_moved(settings):
    """Every slider a little towards its middle, and every choice at its next option."""
    query = settings.to_query()
    for key in [entry.key for entry in settings.entries()]:
        for _, control, value, _ in [entry for entry in settings.entries() if entry.key == key]:
            if isinstance(control, Slider):
                at, count = control.position(value), len(control.values)
                stride = max(count // 25, 1) * (1 if 2 * at < count - 1 else -1)
                query[key] = link_text(control.values[max(at + stride, 0)])
            elif isinstance(control, Choice):
                options = list(control.options)
                query[key] = options[(options.index(value) + 1) % len(options)]
        settings = settings.from_query(query)[0]
    return settings


def run(text):
    names = {}
    exec(compile(text, "snippet", "exec"), names)
    return names["plotted"]


def final_frame(view, settings):
    for frame in view.frames(settings):
        time.sleep(frame.progress.pause if frame.progress else 0)
    return frame


def assert_reproduces(view, settings):
    traces = [trace for chart in final_frame(view, settings).charts for trace in chart.traces]
    drawn = [np.asarray(trace[axis], float) for trace in traces for axis in "xyz" if axis in trace]
    plotted = run(view.snippet(settings))
    assert plotted
    for description, numbers in plotted.items():
        wanted = np.array(numbers, float, ndmin=1)
        assert np.isfinite(wanted).any(), description
        alike = [found for found in drawn if found.shape == wanted.shape]
        assert any(np.allclose(found, wanted, rtol=1e-9, atol=0, equal_nan=True) for found in alike), description
    return plotted


@every_view
def test_a_snippet_gives_the_plotted_numbers(view):
    first, second = (assert_reproduces(view, settings) for settings in (quick(view), all_moved(quick(view))))
    assert repr(first) != repr(second)


@every_view
def test_a_snippet_is_short_and_uses_only_public_names(view):
    text = view.snippet(view.settings())
    assert len(text.splitlines()) <= 40
    assert max(map(len, text.splitlines())) <= 120
    nodes, packages = list(ast.walk(ast.parse(text))), {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            assert node.module == "ttmrf_core"
            packages |= {alias.name: importlib.import_module(f"ttmrf_core.{alias.name}") for alias in node.names}
        elif isinstance(node, ast.Import):
            assert not any(alias.name.startswith("ttmrf_core") for alias in node.names)
    assert set(packages) <= {"amp", "inference", "mrf", "optimize", "tt"}
    for node in nodes:
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in packages:
            assert node.attr in packages[node.value.id].__all__


def test_a_users_text_stays_text():
    name = "a'\"\n\\N{x}{body}\u2028 np.é.uai"
    assert run(program("plotted = name, mrf.ising_grid(side).variable_count", name=name, side=2)) == (name, 4)


def test_an_uploads_snippet_reads_the_files_by_their_names(tmp_path, monkeypatch):
    files = {"model": ("Ann's {lawn} é.uai", own_model.EXAMPLE), "evidence": ("wet.evid", own_model.EXAMPLE_EVIDENCE)}
    monkeypatch.chdir(tmp_path)
    for name, text in files.values():
        (tmp_path / name).write_text(text)
    keys = {field: uploads.store(name, text.encode()) for field, (name, text) in files.items()}
    assert_reproduces(own_model.VIEW, own_model.OwnModel(**keys))
