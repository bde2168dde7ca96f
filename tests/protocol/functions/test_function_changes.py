"""A study never mixes the results of a user's function with those of an edited or a different one."""

import json
import linecache
import runpy
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

import alphalaw
from alphalaw import InputError
from alphalaw.models.function_agent import FunctionAgent
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.store.ledger.database import Database
from alphalaw.study.locked_settings import LockedSettings, Owner
from harness import in_ledger, measure

LIBRARY = """
import functools

def answer(messages, letter):
    return f"Answer: {letter[0]}"

class Agent:
    def __init__(self, letter):
        self.letter = letter

    def reply(self, messages):
        return answer(messages, self.letter)

def make(letter):
    return lambda messages: answer(messages, letter)

def always(letter):
    def decorate(function):
        return lambda messages: answer(messages, letter)
    return decorate
"""

HERE = "from pathlib import Path\nHERE = Path(__file__).parent\n"

READ = "(HERE / 'letter.txt').read_text()"

READERS = {
    "on import": f"TEXT = {READ}\ndef respond(messages): return TEXT",
    "when called": f"def respond(messages): return {READ}",
    "async": f"async def respond(messages): return {READ}",
    "in a thread": "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\n"
    f"def respond(messages): return pool.submit(lambda: {READ}).result()",
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


@pytest.fixture
def run(workspace, problems):
    dataset = str(problems(4))

    def run_agents(*files, **settings):
        models = [f"function/{file}:respond" for file in files or ["agent.py"]]
        defaults = {"name": "own", "datasets": [dataset], "elicitations": ["answer"], "conditions": ["baseline"]}
        return measure(workspace, models=models, **defaults | {"limit": 2} | settings)

    return run_agents


def write(file, text):
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text(text)


def edit(file, old, new):
    assert old in Path(file).read_text()
    write(file, Path(file).read_text().replace(old, new))


def replies(workspace, study="own"):
    """Each model's distinct replies in a study."""
    by_model = {}
    with Database.open(workspace) as ledger:
        for model, reply in ledger.run("select model, reply from calls where study = ?", study):
            by_model.setdefault(model, set()).add(json.loads(reply)["choices"][0]["message"]["content"])
    return list(dict(sorted(by_model.items())).values())


@pytest.mark.parametrize(
    "code",
    [
        "respond = mylib.Agent(letter='A').reply",
        "respond = mylib.make('A')",
        "respond = mylib.functools.partial(mylib.answer, letter=['A'])",
        "LETTER = 'A'\n@mylib.always(LETTER)\ndef respond(messages): pass",
    ],
)
def test_an_edited_argument_is_refused_and_a_new_study_asks_again(workspace, run, code):
    write("mylib.py", LIBRARY)
    write("agent.py", f"import mylib\n{code}")
    run()
    assert run().n_new_replies == 0
    edit("agent.py", "'A'", "'B'")
    with pytest.raises(InputError, match="has changed"):
        run()
    run(name="edited")
    assert replies(workspace, "edited") == [{"Answer: B"}]


@pytest.mark.parametrize("indent", ["", "def respond(messages):\n    "])
def test_an_edited_helper_in_another_folder_is_noticed(workspace, run, indent):
    write("shared/wording.py", "TEXT = 'Answer: A'")
    use = "return wording.TEXT" if indent else "respond = lambda messages: wording.TEXT"
    write(
        "app/agent.py", f"{HERE}import sys\nsys.path.append(str(HERE.parent / 'shared'))\n{indent}import wording; {use}"
    )
    run("app/agent.py")
    edit("shared/wording.py", "A'", "B'")
    with pytest.raises(InputError, match="has changed"):
        run("app/agent.py")
    run("app/agent.py", name="edited")
    assert replies(workspace, "edited") == [{"Answer: B"}]


def test_replies_are_never_reused_by_another_study(workspace, run, monkeypatch):
    write("agent.py", "import os\ndef respond(messages): return os.environ['REPLY']")
    for name, reply in [("first", "Answer: A"), ("second", "Answer: B")]:
        monkeypatch.setenv("REPLY", reply)
        assert run(name=name).n_new_replies == 4
        assert replies(workspace, name) == [{reply}]
    alphalaw.delete("first", workspace.root)
    assert run(name="first").n_new_replies == 4


def test_an_unfinished_study_reuses_its_own_replies_after_its_project_moves(workspace, run):
    write("old/agent.py", HERE + READERS["when called"])
    write("old/letter.txt", "Answer: A")
    run(model_settings={"function/agent.py:respond": {"id": "function/old/agent.py:respond"}})
    Path("old").rename("new")
    with closing(sqlite3.connect(workspace.ledger)) as ledger:
        ledger.executescript("delete from trials")
    outcome = run(model_settings={"function/agent.py:respond": {"id": "function/new/agent.py:respond"}})
    assert (outcome.left, outcome.n_new_replies) == (0, 0)


def test_two_runs_that_begin_one_study_together_share_its_replies(workspace, problems):
    write("agent.py", "def respond(messages): return 'Answer: A'")
    study = alphalaw.Study(name="own", models=["function/agent.py:respond"], datasets=[str(problems(2))])
    with Database.open(workspace, create=True) as ledger:
        runs = [ResolvedStudy(study, ledger), ResolvedStudy(study, ledger)]
        for resolved in runs:
            resolved.register(ledger)
    assert runs[0].locked_settings == runs[1].locked_settings


@pytest.mark.parametrize(
    ("code", "file", "content"),
    [
        (HERE + READERS["on import"], "letter.txt", "Answer: {}"),
        ("import config\ndef respond(messages): return config.TEXT", "config.py", "TEXT = 'Answer: {}'"),
    ],
)
def test_two_agents_with_the_same_code_each_give_their_own_replies(workspace, run, code, file, content):
    for folder, letter in [("bad", "B"), ("good", "A")]:
        write(f"{folder}/agent.py", code)
        write(f"{folder}/{file}", content.format(letter))
    run("good/agent.py", "bad/agent.py")
    assert replies(workspace) == [{"Answer: B"}, {"Answer: A"}]


def test_agents_that_would_share_a_module_imported_late_are_refused(run):
    for folder in ("good", "bad"):
        write(f"{folder}/agent.py", "def respond(messages):\n    import config\n    return config.TEXT")
        write(f"{folder}/config.py", f"TEXT = '{folder}'")
    with pytest.raises(InputError, match="move the import to the top"):
        run("good/agent.py", "bad/agent.py")


@pytest.mark.parametrize("reader", READERS)
def test_an_edited_file_that_the_agent_reads_is_refused(run, reader):
    write("agent.py", HERE + READERS[reader])
    write("letter.txt", "Answer: A")
    run()
    write("letter.txt", "Answer: B")
    with pytest.raises(InputError, match=r"letter\.txt, which function/agent\.py:respond reads, has changed"):
        run(limit=3)
    write("letter.txt", "Answer: A")
    assert run(limit=3).n_new_replies == 2


def test_a_file_that_is_edited_during_a_run_stops_the_agent(workspace, run, monkeypatch):
    write("agent.py", HERE + READERS["when called"])
    write("letter.txt", "Answer: A")
    real_call = FunctionAgent.call

    async def call_then_edit(*arguments):
        reply = await real_call(*arguments)
        write("letter.txt", "Answer: B.")
        return reply

    monkeypatch.setattr(FunctionAgent, "call", call_then_edit)
    assert run(limit=1).left == 1
    assert "letter.txt, which changed during the run" in in_ledger(workspace, "select cause from failures")
    assert replies(workspace) == [{"Answer: A"}]


def test_logs_caches_scratch_files_and_keys_may_change(workspace, run):
    code = """
import subprocess, tempfile
def respond(messages):
    count = int((HERE / "count.txt").read_text())
    (HERE / "count.txt").write_text(str(count + 1))
    subprocess.run(f"echo {count} > result.txt", shell=True)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scratch").write_text((HERE / "result.txt").read_text() + (HERE / ".env").read_text())
        Path(folder, "scratch").read_text()
    return "Answer: A"
"""
    write("agent.py", HERE + code)
    write("count.txt", "0")
    for limit in (1, 2):
        write(".env", f"KEY={limit}")
        assert run(limit=limit, concurrency=1).left == 0
    locked = LockedSettings.from_json(in_ledger(workspace, "select locked_settings from studies"))
    files = locked.of(Owner(model="function/agent.py:respond"))["files"]
    assert files == {"count.txt": "output", "result.txt": "output"}


def test_a_file_that_made_a_call_fail_may_be_mended(run):
    code = """
def respond(messages):
    if len(messages) > 1:
        int((HERE / "number.txt").read_text())
    return "Answer: A"
"""
    write("agent.py", HERE + code)
    write("number.txt", "one")
    assert run().left == 2
    write("number.txt", "1")
    assert run().left == 0


@pytest.mark.parametrize("role", ["grader", "verifier"])
@pytest.mark.parametrize(("file", "old", "new"), [("checks.py", "1)", "2)"), ("bar.txt", "5", "6")])
def test_an_edited_grader_or_verifier_is_refused(run, problems, role, file, old, new):
    write("agent.py", "def respond(messages): return 'Answer: 7'")
    write("rules.py", "def make(margin): return lambda case: int(open('bar.txt').read()) + margin > 6")
    write("checks.py", "import rules\ncheck = rules.make(1)")
    write("bar.txt", "5")
    function = {"function": "checks.py:check"}
    settings = {"grader": function} if role == "grader" else {"conditions": [{"name": "mine", "verifier": function}]}
    problems(4, n_open=4)
    assert run(**settings).left == 0
    edit(file, old, new)
    with pytest.raises(InputError, match="has changed"):
        run(**settings)


SCRIPT = """
import functools, re, uuid
from alphalaw.protocol.functions.user_function import UserFunction

class Base:
    def passes(self, text): return len(text) > 3

class Checker(Base):
    def __init__(self, bar):
        self.limits, self.n_calls, self.seen = {"bar": bar}, 0, []
        self.session = uuid.uuid4().hex
    def check(self, case):
        self.n_calls += 1
        self.seen.append(case)
        return self.passes(case) and self.limits["bar"]

def matches(case, patterns): return patterns[0].match(case)
def make(words): return lambda case: case in words
def negated(times):
    return lambda function: functools.wraps(function)(lambda case: function(case) != bool(times % 2))

TIMES = 1
@negated(TIMES)
def decorated(case): return True

limit = 10
check = FUNCTION
before = UserFunction(check, "check", "grader").fingerprint
check("text")
after = UserFunction(check, "check", "grader").fingerprint
"""


@pytest.mark.parametrize(
    ("function", "old", "new"),
    [
        ("Checker(0.5).check", "0.5", "0.6"),
        ("Checker(0.5).check", "> 3", "> 4"),
        ("functools.partial(matches, patterns=[re.compile('yes')])", "yes", "no"),
        ("make({'yes', 'sure'})", "sure", "no"),
        ("decorated", "TIMES = 1", "TIMES = 2"),
    ],
)
def test_a_callable_given_in_python_is_locked_by_its_arguments_and_not_by_its_state(function, old, new):
    def hashes(old, new):
        write("script.py", SCRIPT.replace("FUNCTION", function).replace(old, new))
        linecache.clearcache()
        variables = runpy.run_path(str(Path("script.py").resolve()), run_name="__main__")
        assert variables["before"] == variables["after"]
        return variables["after"]

    assert hashes("", "") == hashes("limit = 10", "limit = 200")
    assert hashes("", "") != hashes(old, new)


def test_in_a_script_only_what_the_function_names_is_locked(tmp_path):
    script = """
from alphalaw.protocol.functions.user_function import UserFunction
BAR, KEYS, seen, limit = 0.5, {"a": 1}, [], 10
def helper(case): return case.probabilities[0] > BAR and KEYS
def check(case): return seen.append(case) or all(helper(each) for each in [case])
hashed = UserFunction(check, "check", "verifier").fingerprint
"""

    def hashed(old, new):
        (tmp_path / "script.py").write_text(script.replace(old, new))
        linecache.clearcache()
        return runpy.run_path(str(tmp_path / "script.py"), run_name="__main__")["hashed"]

    assert hashed("", "") == hashed("10", "200") == hashed("[], ", "[1], ")
    assert all(hashed(*edit) != hashed("", "") for edit in [("0.5", "0.6"), ('"a"', '"b"'), ("> BAR", "< BAR")])
