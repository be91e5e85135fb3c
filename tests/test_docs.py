"""The examples of the manual run, each page's in order, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

import centerwise as cw
from centerwise_app.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run_and_print_what_their_comments_say(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in examples(page):
        exec(example, names)
        printed = capsys.readouterr().out
        for promised in re.findall(r"# prints (.*)", example):
            assert promised in printed
    assert "cw" in names


@pytest.mark.parametrize(
    ("name", "written"), [("worked-analysis.md", "report.html"), ("developing-a-model.md", "model.json")]
)
def test_commands_on_the_shipped_data_run(name, written, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for key, file in (("bladder", "trial.csv"), ("rotterdam", "rotterdam.csv"), ("gbsg", "gbsg.csv")):
        cw.example(key).to_csv(file, index=False)
    (command,) = re.findall(
        r"^centerwise (.*)", (ROOT / "docs" / name).read_text().replace("\\\n", ""), re.MULTILINE
    )
    with pytest.raises(SystemExit) as stop:
        main(shlex.split(command))
    assert not stop.value.code and Path(written).stat().st_size


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
