"""The real DSH runtime in a scratch home, with a scripted model and every outside call switched off."""

import base64
import json
import os
import re
import signal
import subprocess
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil
from deepseek_harness import DeepSeekHarness
from deepseek_harness_runtime import bundled_runtime_path

from tests.support.helpers import wait_for
from tests.support.model import ScriptedModel, call, text_of

ROWS_THAT_CALL_OUT = (
    "llm-deepseek-account",
    "plugin-package-inventory-deepseek",
    "session-log-deepseek",
    "session-telemetry-otel",
    "session-title-llm",
    "tool-web",
    "web-deepseek-api",
    "web-fetch-http",
    "web-search-deepseek",
)
WITHOUT_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def emit(text, filler=0):
    """Make a tool call whose result is `text`. It is encoded, so that only the result holds it."""
    return call("emit", text=base64.b64encode(text.encode()).decode(), filler=filler)


def data_of(events, event_type):
    return [event["data"] for event in events if event["type"] == event_type]


def ending_of(events):
    return data_of(events, "turn/end")[-1]["reason"]["kind"]


class Dsh:
    def __init__(self, folder, user_home, profile="sdk", model_name="deepseek-flash", rows=()):
        """Prepare a host without starting it. `user_home` can be shared: the runtime keeps only caches there."""
        self.folder = Path(folder)
        self.profile = profile
        self.model_name = model_name
        self.rows = list(rows)
        self.home, self.work = self.folder / "dsh-home", self.folder / "work"
        self.profile_folder = self.home / "profiles" / profile
        self.work.mkdir(parents=True, exist_ok=True)
        self.model = ScriptedModel()
        self._sdk = self._web = None
        self.env = {
            "DSH_HOME": str(self.home),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_API_KEY": "scripted-key",
            "NODE_COMPILE_CACHE": str(Path(user_home, "compiled")),
            "PROBE_FILE": str(self.folder / "probe.json"),
            **dict.fromkeys(("HOME", "USERPROFILE"), str(user_home)),
            **dict.fromkeys(("DEEPSEEK_BASE_URL", "DEEPSEEK_SEARCH_BASE_URL"), self.model.url),
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), self.model.url),
            **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1,localhost"),
        }

    def _patch(self):
        origins = {
            "platformOrigin": self.model.url,
            "inferenceOrigin": self.model.url,
            "allowLoopbackHttp": True,
        }
        rows = [{"id": row, "disabled": True} for row in ROWS_THAT_CALL_OUT]
        rows.append({"id": "deepseek-account", "config": origins})
        if self.profile == "web":
            rows.append({"id": "ui-plugin-manager", "config": {"registryProbeEnabled": False}})
        rows.append({"insert": [{"id": "probe", "name": str(Path(__file__).with_name("probe.mjs"))}]})
        file = self.folder / "test.patch.yml"
        file.write_text(json.dumps(rows + self.rows), encoding="utf-8")
        return str(file)

    def start(self):
        probe_file = Path(self.env["PROBE_FILE"])
        probe_file.unlink(missing_ok=True)
        if self.profile == "web":
            self._start_web()
        else:
            self._sdk = DeepSeekHarness(
                dsh_home=str(self.home),
                cwd=str(self.work),
                profile=self.profile,
                model=self.model_name,
                patches=(self._patch(),),
                env=self.env,
                initialize_timeout_seconds=120,
                request_timeout_seconds=120,
                shutdown_timeout_seconds=5,
            )
            self._sdk.start()
        wait_for(probe_file.exists, 60)
        self._probe = json.loads(probe_file.read_bytes())
        self.process = psutil.Process(self.probe("pid"))
        return self

    def _start_web(self):
        log = self.folder / "web.log"
        command = [
            "--profile",
            "web",
            "--patch",
            self._patch(),
            "--no-open",
            "--host",
            "127.0.0.1",
            "--port",
            "0",
        ]
        with log.open("w") as output:
            self._web = subprocess.Popen(
                [bundled_runtime_path(), *command],
                env=os.environ | self.env,
                cwd=self.work,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        login = re.compile(r"(http://127\.0\.0\.1:\d+)/\?token=[\w-]+(?=\s)")
        found = wait_for(lambda: login.search(log.read_text(encoding="utf-8")), 120)
        self.login_url, self.origin = found[0], found[1]

    def stop(self):
        if self._sdk:
            self._sdk.close()
        if self._web:
            self._web.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._web.wait(10)
            self._web.kill()
            self._web.wait()
        self._sdk = self._web = None

    def crash(self):
        self.process.send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))
        with suppress(Exception):
            self.stop()
        self._sdk = self._web = None

    def restart(self, *sessions):
        self.stop()
        self.start()
        self.resume(*sessions)

    def resume(self, *sessions):
        # The web profile resumes a session when it is addressed.
        for session in sessions if self._sdk else ():
            self._sdk.resume_session(session)

    def close(self):
        self.stop()
        self.model.close()
        assert not self.model.stray, "the host tried to call out"

    def engines(self):
        running = (child for child in self.process.children(recursive=True) if is_alive(child))
        return [child for child in running if any(part.endswith("dsh.server") for part in child.cmdline())]

    def probe(self, operation, **arguments):
        url = f"http://127.0.0.1:{self._probe['port']}/{operation}"
        request = urllib.request.Request(
            url, json.dumps(arguments).encode(), {"x-probe-key": self._probe["key"]}
        )
        with WITHOUT_PROXY.open(request, timeout=120) as response:
            answer = json.load(response)
        assert "error" not in answer, answer["error"]
        return answer.get("value")

    def ask_route(self, route, body=None):
        """Call one of the plugin's routes as the settings page does, and return its answer. A body makes it a POST."""
        user = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )
        user.open(self.login_url).close()
        content = None if body is None else json.dumps(body).encode()
        with user.open(f"{self.origin}/api/vaultmem/{route}", content, timeout=120) as response:
            return json.load(response)

    def session(self, name="a", preset="standard"):
        return name if self._sdk else self.probe("create", cwd=str(self.work), preset=preset)

    def say(self, session, text, *replies):
        """Run one turn with these replies from the model, and return its events."""
        self.model.script(*replies)
        if self._sdk:
            return self._sdk.run(text, session_id=session).events
        return self.probe("say", session=session, text=text)

    def use(self, session, *calls, saying="go on"):
        """Run one turn in which the model makes these tool calls, and return their results."""
        results = data_of(self.say(session, saying, *calls), "tool/result")
        texts = {}
        for result in results:
            message = result["message"]
            # A later result with the same ID is a pruned copy.
            texts.setdefault(message["id"], text_of(message["content"]))
        return list(texts.values())[-len(calls) :]

    def command(self, session, line):
        result = self.probe("command", session=session, line=line)
        return result["text"] if result["kind"] == "success" else f"error: {result['text']}"

    def events(self, session):
        return self.probe("log", session=session)["events"]

    def notices(self, session):
        events = self.events(session)
        ours = {run["commandId"] for run in data_of(events, "command/run") if run.get("args") == " notice"}
        return [done["text"] for done in data_of(events, "command/done") if done["commandId"] in ours]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
