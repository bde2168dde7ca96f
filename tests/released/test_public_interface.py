"""Every flag, name, study key and column that a released alphalaw offered is still there.

Commit 9c4f7d2 wrote surface.json, which lists them.
"""

import inspect
import json

import pytest

import alphalaw
from alphalaw.analysis.comparing.check import Limits
from alphalaw.analysis.refresh import ALL_TABLES
from alphalaw.cli.main import execute
from alphalaw.study.model_settings import ModelSettings
from alphalaw.study.prompts import Prompts
from alphalaw.study.settings import Experiment, Study
from harness import ROOT

SURFACE = json.loads((ROOT / "tests/released/surface.json").read_text())


def test_the_default_study_keeps_its_name():
    assert Study().default_name() == "study-ee7ed9"


@pytest.mark.parametrize(("command", "flags"), SURFACE["flags"].items())
def test_each_command_keeps_its_flags(command, flags, capsys):
    assert execute([command, "--help"]) == 0
    assert set(flags) <= set(capsys.readouterr().out.replace(",", " ").split())


def test_library_functions_keep_their_parameters_in_order():
    for name, released_parameters in SURFACE["library"].items():
        parameters = list(inspect.signature(getattr(alphalaw, name)).parameters)
        assert parameters[: len(released_parameters)] == released_parameters


def test_study_files_keep_their_keys_and_built_in_conditions():
    for settings_class in (Study, ModelSettings, Experiment, Prompts, Limits):
        assert set(SURFACE["keys"][settings_class.__name__]) <= set(settings_class.model_fields)
    assert Study(conditions=SURFACE["conditions"]["names"])


def test_tables_keep_their_columns_and_types():
    tables = {table.name: table for table in ALL_TABLES}
    for table_name, released_columns in SURFACE["columns"].items():
        columns = {f"{name} {column.sql_type.upper()}" for name, column in tables[table_name].columns.items()}
        assert set(released_columns) <= columns
