import re

import pytest

from benchmarks.harness import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    ("page", "last_name"),
    [
        ("api", "measured"),
        ("rivals", "estimate"),
        ("message-passing", "run"),
        ("step-rules", "rows"),
        ("minimizers", "result"),
    ],
)
def test_the_examples_run(page, last_name):
    namespace, text = {}, (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, namespace)
    assert last_name in namespace


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page_and_ci_runs_its_test_command():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    (command,) = re.findall(r"^python3 .*pytest$", readme, re.MULTILINE)
    assert command in (ROOT / ".ci/run").read_text().replace(" --quiet", "")
