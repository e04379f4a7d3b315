"""Programs that are written for PyFlink print the same here, with only the import changed."""

import re
from pathlib import Path

import pytest
from conftest import REPOSITORY, python

PROGRAMS = sorted((Path(__file__).parent / "programs").glob("*.py"))


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.stem)
def test_a_program_prints_what_pyflink_does(program, tmp_path):
    source, changes = re.subn(r"^(from|import) pyflink\b", r"\1 flinkc", program.read_text(), flags=re.MULTILINE)
    assert changes
    (tmp_path / "program.py").write_text(source)
    (tmp_path / "work").mkdir()
    assert python(tmp_path / "program.py", cwd=tmp_path / "work") == program.with_suffix(".out").read_text()


@pytest.mark.parametrize("example", ["with_table.py", "with_dataframe.py"])
def test_revenue_has_one_plan_and_one_changelog(example):
    folder = REPOSITORY / "examples/revenue"
    assert python(folder / example) == (folder / "changelog.txt").read_text()
    plan = python(folder / example, "explain").partition("== Physical plan ==\n")[2]

    def operators(plan):
        # A table of a descriptor has no name, and only Python samples the file for its estimates.
        return [re.sub(r"Source \S+", "Source", line.partition(" ~")[0]) for line in plan.splitlines()]

    assert operators(plan) == operators((folder / "plan.txt").read_text())


def examples_of(page):
    """Each Python block of a page, with the text block that follows it."""
    text = (REPOSITORY / page).read_text()
    examples = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", text, flags=re.DOTALL)
    assert len(examples) == text.count("```python") > 0
    return examples


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manual_prints_what_it_says(page):
    for program, printed in examples_of(page):
        assert python("-c", program) == printed
