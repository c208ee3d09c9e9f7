"""The `wiretrial` command, which hands over to Node."""

import os
import signal
import subprocess
import sys

from wiretrial._errors import CoreError
from wiretrial._node import node_command

NO_VERDICT = 3


def main() -> int:
    try:
        command = [*node_command("cli.cjs"), *sys.argv[1:]]
    except CoreError as error:
        print(error, file=sys.stderr)
        return NO_VERDICT
    if sys.platform != "win32":
        os.execv(command[0], command)
    # Windows cannot replace a process. Ctrl-C reaches Node too, and we wait for its clean-up.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main())
