import json

from streamlit.testing.v1 import AppTest

from ttmrf_core.ui.warmup import WARM_UP


def toy_page():
    from ttmrf_core.ui.page import show_page  # noqa: PLC0415 - AppTest runs this function's source alone

    show_page("toy")


def opened(view, /, **query):
    WARM_UP.hurry(view).result()
    app = AppTest.from_function(toy_page, default_timeout=60)
    app.query_params.update(query)
    return app.run()


def panel(app):
    assert not app.exception
    (found,) = (part.proto for part in app.get("bidi_component") if part.proto.component_name == "ttmrf_panel")
    return json.loads(found.bytes)["data"]


def test_a_typed_formula_goes_into_the_link_and_reaches_the_panel(install_toy):
    app = opened(install_toy(), rate="5")
    app.text_input[0].set_value("b + c").run()
    assert panel(app)["link"].items() >= {"rate": "5", "formula": "b + c", "constants.c": "1"}.items()
    assert "b + c" in app.query_params["formula"]


def test_an_unknown_view_falls_back_with_a_note(install_toy):
    data = panel(opened(install_toy(), view="gone"))
    assert (data["view"], data["notes"]) == ("toy/toy", ["This page has no view “gone”; showing “Toy”."])


def test_a_change_whose_value_has_gone_with_its_page_is_ignored():
    def script():
        import streamlit as st  # noqa: PLC0415 - AppTest runs this function's source by itself

        from ttmrf_core.ui.callbacks import with_value  # noqa: PLC0415

        taken = st.session_state.setdefault("taken", [])
        st.text_input("Here", key="here", on_change=with_value("here", taken.append))
        st.text_input("Gone", on_change=with_value("gone", taken.append))

    app = AppTest.from_function(script).run()
    for box in app.text_input:
        box.set_value(box.label)
    assert (app.run().session_state["taken"], len(app.exception)) == (["Here"], 0)
