import subprocess
import sys
import tomllib

from playwright.sync_api import expect

from benchmarks.harness import ROOT, dashboard


def test_the_wheel_runs_read_only_from_any_folder_with_its_theme_and_lectures(new_tab, tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT], check=True)
    (wheel,), site = tmp_path.glob("*.whl"), tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel], check=True
    )
    # An edit that only the installed copy has proves which copy runs.
    lecture = site / "ttmrf_core/_app/lectures/tensor_trains.toml"
    lecture.write_text(lecture.read_text("utf-8").replace("Tensor trains", "From the wheel", 1), "utf-8")
    (command,) = site.glob("*/ttmrf") if sys.platform != "win32" else site.glob("*/ttmrf.exe")
    # The superuser could write to a read-only folder, so the test is that nothing is written.
    installed = {path: path.stat().st_mtime_ns for path in site.rglob("*")}
    with dashboard(command=[str(command)], environment={"PYTHONPATH": str(site)}) as server:
        tab = new_tab(server).open("state_evolution")
        colour = tab.panel.evaluate("panel => getComputedStyle(panel).getPropertyValue('--st-primary-color')")
        assert colour == "#0068a3"
        assert f"URL: {server.url}" in server.log.read_text()
        tab.page.get_by_role("link", name="Lectures").click()
        expect(tab.page.get_by_text("From the wheel")).to_be_visible()
    assert {path: path.stat().st_mtime_ns for path in site.rglob("*")} == installed


def test_the_configuration_is_private_by_default():
    config = tomllib.loads((ROOT / ".streamlit/config.toml").read_text())
    assert config["server"].items() >= {"address": "127.0.0.1", "showEmailPrompt": False}.items()
    assert config["browser"]["gatherUsageStats"] is False
