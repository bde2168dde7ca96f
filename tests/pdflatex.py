"""Compile exported tables with pdfLaTeX."""

import shutil
import subprocess

import pytest


def compile_tables(folder, tables, size="10pt"):
    """Return pdfLaTeX's log of a one-column article that has these tables and only booktabs."""
    body = "\n\n".join(tables)
    preamble = rf"\documentclass[{size}]{{article}}\usepackage{{booktabs}}"
    (folder / "paper.tex").write_text(f"{preamble}\\begin{{document}}\nText.\n{body}\n\\end{{document}}\n")
    return compile_document(folder / "paper.tex")


def compile_document(path):
    """Return pdfLaTeX's log of a whole document."""
    if not shutil.which("pdflatex"):
        pytest.skip("there is no pdflatex on PATH")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", path.name]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
    return done.stdout
