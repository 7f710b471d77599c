"""A whole council against a real llama.cpp server. It proves the plumbing, not the review."""

import os
import socket
import subprocess
import time

import httpx2
import pytest

SERVER, MODEL = os.environ.get("LLAMA_SERVER"), os.environ.get("LLAMA_MODEL")
pytestmark = pytest.mark.skipif(not (SERVER and MODEL), reason="LLAMA_SERVER and LLAMA_MODEL are not set")


@pytest.fixture
def base_url(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # A small model loops without a penalty.
    flags = f"--host 127.0.0.1 --port {port} -c 8192 -np 1 -t 2 --jinja --offline".split()
    flags += ["--temp", "0", "--repeat-penalty", "1.3", *os.environ.get("LLAMA_FLAGS", "").split()]
    log = tmp_path / "server.log"
    with (
        log.open("w") as out,
        subprocess.Popen([SERVER, "-m", MODEL, *flags], stdout=out, stderr=out) as server,
    ):
        try:
            deadline = time.monotonic() + 120
            while not is_ready(f"http://127.0.0.1:{port}/health"):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def is_ready(url):
    try:
        return httpx2.get(url, trust_env=False).is_success
    except httpx2.TransportError:
        return False


def test_a_light_council_sits_on_a_local_model(project, base_url):
    epic = project.sound_epic()
    project.write(
        ".harness/policy.toml",
        f'engine = "openai"\nmodel = "local"\nbase_url = "{base_url}"\n'
        "[limits]\nmax_output_tokens = 900\ntool_turns = 0\nconcurrency = 1\ndeadline_seconds = 1800\n",
    )
    run = project.run("council", "light", epic, "--json")
    seats = run.json["reviewers"]
    print(run.json["verdict"], run.json["usage"], *seats, sep="\n")

    # A small model may ramble past the limit. Any other failure is the plumbing's.
    problems = [seat["problem"]["kind"] for seat in seats if seat["problem"]]
    assert set(problems) <= {"truncated"}
    assert len(problems) < len(seats) == 3
    assert run.json["usage"]["output_tokens"] > 0
    assert not (problems and run.code == 0)
    assert project.run("gate", "light", epic).code == run.code
