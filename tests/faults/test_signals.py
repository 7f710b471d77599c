import json
import os
import select
import signal

import pytest

from tests.faults.processes import start


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_is_exit_130_and_leaves_no_program_running(project, tmp_path, number):
    os.mkfifo(pipe := tmp_path / "held")
    held = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    command = ["sh", "-c", 'exec 3> "$1"; printf . >&3; sleep 20', "sh", str(pipe)]
    epic = project.sound_epic("low")
    project.write(".harness/policy.toml", f'engine = "command"\nengine_command = {json.dumps(command)}\n')
    process = start(project, ["council", "light", epic, "--only", "challenger"])
    assert select.select([held], [], [], 60)[0] and os.read(held, 1) == b"."
    process.send_signal(number)
    assert process.wait(10) == 130
    # The pipe reaches its end only once every process that held it is gone.
    assert select.select([held], [], [], 5)[0] and os.read(held, 1) == b""
    os.close(held)
