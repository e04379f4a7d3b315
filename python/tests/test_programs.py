"""Programs that are written for PyFlink print the same here, with only the import changed.

A `.out` file is what PyFlink printed. A `.diff` file holds differences that docs/flink-compatibility.md lists.
"""

import difflib
import os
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
    ours, theirs = python(tmp_path / "program.py", cwd=tmp_path / "work"), program.with_suffix(".out").read_text()
    known = program.with_suffix(".diff")
    if not known.exists():
        assert ours == theirs
        return
    difference = "".join(difflib.unified_diff(theirs.splitlines(True), ours.splitlines(True), "PyFlink", "flinkc", n=0))
    if os.environ.get("UPDATE_EXPECT") == "1":
        known.write_text(difference)
    assert difference and difference == known.read_text()


def test_most_programs_have_no_difference_at_all():
    assert sum(not program.with_suffix(".diff").exists() for program in PROGRAMS) >= 25


@pytest.mark.parametrize("example", ["with_table.py", "with_dataframe.py"])
def test_revenue_has_one_plan_and_one_changelog(example):
    folder = REPOSITORY / "examples/revenue"
    assert python(folder / example) == (folder / "changelog.txt").read_text()
    plan = python(folder / example, "explain").partition("== Physical plan ==\n")[2]

    def operators(plan):
        # A frame's table has no name, and only a sample of the file changes the estimates.
        return re.sub(r"Scan \S+|~\S+ rows", "", plan)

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
