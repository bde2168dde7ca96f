"""A running `alphalaw serve`, with a browser that uses its UI and a client that inspects its API."""

import httpx

from harness import finish, free_port, marked, spawn, until

FINAL_STATES = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")


class PrefectUI:
    """The server outlives a test. `output` collects what it printed each time that it stopped."""

    def __init__(self, workspace, study_file, page):
        self.workspace = workspace
        self.study_file = study_file
        self.page = page
        self.port = free_port()
        self.address = f"http://127.0.0.1:{self.port}"
        self.process = None
        self.output = ""

    def start(self):
        self.process = spawn(self.workspace, "serve", "--port", self.port, self.study_file)
        assert self.process.stdout.readline() == f"Prefect UI: {self.address}\n"
        assert until(lambda: str(self.workspace.login) in self.process.stderr.readline())
        self.login = self.workspace.login.read_text()
        self.api = httpx.Client(base_url=f"{self.address}/api", timeout=60, auth=tuple(self.login.split(":")))
        # Prefect has two UIs, whose forms differ. This is the one that the printed address leads to.
        self.home = httpx.get(self.address, headers={"accept": "text/html"}, follow_redirects=True).url

    def wait_for_exit(self):
        """Wait until `serve` and every process that it started have ended. Return its exit status."""
        result = finish(self.process)
        self.output += result.out + result.err
        self.process = None
        until(lambda: not marked(self.workspace))
        return result.status

    # The browser

    def log_in(self):
        self.page.goto(f"{self.home}runs")
        self.page.get_by_placeholder("admin:pass").fill(self.login)
        self.page.get_by_role("button", name="Login").click()
        self.page.wait_for_url(f"{self.home}runs*")
        self.leave()

    def leave(self):
        """Close the UI's page, which keeps a core busy while it is open."""
        self.page.goto("about:blank")

    def open_run_form(self, name):
        self.page.goto(f"{self.home}deployments/deployment/{self.deployment(name)['id']}/run")
        return self.page.get_by_role("button", name="Submit")

    def open_schedule_dialog(self, name):
        self.page.goto(f"{self.home}deployments/deployment/{self.deployment(name)['id']}")
        self.page.get_by_role("button", name="Schedule", exact=True).click()
        return self.page.get_by_role("dialog")

    def click(self, button, endpoint):
        """Click a button, and return the response to the request that it sends."""
        with self.page.expect_response(lambda response: response.url.endswith(endpoint)) as answer:
            button.click()
        return answer.value

    def submit(self, button, endpoint):
        """Click a button whose request must succeed, and leave the page. Return the response's JSON."""
        response = self.click(button, endpoint)
        assert response.ok, response.text()
        body = response.json()
        self.leave()
        return body

    # The API

    def deployment(self, name):
        return self.api.get(f"/deployments/name/{name}").raise_for_status().json()

    def change(self, name, method, path="", body=None):
        """Send a request about a deployment, such as 'study/nightly'."""
        address = f"/deployments/{self.deployment(name)['id']}{path}"
        return self.api.request(method, address, json=body).raise_for_status()

    def runs(self, name, states=None):
        filters = {"deployments": {"id": {"any_": [self.deployment(name)["id"]]}}}
        if states:
            filters["flow_runs"] = {"state": {"type": {"any_": states}}}
        return self.api.post("/flow_runs/filter", json=filters).json()

    def fire(self, name, schedule):
        """Have the scheduler create the run that is due now, instead of waiting an hour. Return its id."""
        earlier = {run["id"] for run in self.runs(name)}
        self.change(name, "POST", "/schedule", {"start_time": schedule["schedule"]["anchor_date"], "max_runs": 1})

        def started_by_schedule():
            started = self.runs(name, ["PENDING", "RUNNING", *FINAL_STATES])
            return [run["id"] for run in started if run["auto_scheduled"] and run["id"] not in earlier]

        (run_id,) = until(started_by_schedule)
        return run_id

    def final_state(self, run_id, attempt=1):
        """Wait for a run to end, and return its state."""

        def ended():
            run = self.api.get(f"/flow_runs/{run_id}").json()
            return run["run_count"] == attempt and run["state_type"] in FINAL_STATES and run["state"]

        return until(ended, 400)

    def failure_message(self, run_id):
        state = self.final_state(run_id)
        assert state["type"] == "FAILED"
        return state["message"]

    def log(self, run_id):
        """Wait for the whole log of a run, and return it."""

        def whole_log():
            lines = self.api.post("/logs/filter", json={"logs": {"flow_run_id": {"any_": [run_id]}}}).json()
            text = "\n".join(line["message"] for line in lines)
            return "Finished in state" in text and text

        return until(whole_log)


def field(within, label):
    """Return the part of a form that holds one setting's label, description, input and errors."""
    return within.get_by_text(label, exact=True).first.locator("xpath=../../..")


def fill_optional(within, label, text):
    setting = field(within, f"{label} (Optional)")
    setting.get_by_role("tab", name="str").click()
    setting.get_by_role("textbox").fill(text)


def fill_json(within, label, text):
    editor = field(within, f"{label} (Optional)").get_by_role("textbox")
    editor.press("ControlOrMeta+a")
    editor.press("Delete")
    editor.page.keyboard.insert_text(text)
