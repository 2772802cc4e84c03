"""Run a command for at most some seconds, and print its time, peak memory and whether it finished."""

import json
import os
import resource
import signal
import subprocess
import sys
import threading
import time

start = time.perf_counter()
process = subprocess.Popen(sys.argv[2:], start_new_session=True)  # so that its own children can be stopped too
stopper = threading.Timer(float(sys.argv[1]), os.killpg, (process.pid, signal.SIGKILL))
stopper.start()
finished = process.wait() >= 0
seconds = time.perf_counter() - start
stopper.cancel()
print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, finished]), file=sys.stderr)
