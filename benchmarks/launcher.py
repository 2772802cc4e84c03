"""Run a command for at most some seconds, and print its time, peak memory and whether it finished."""

import json
import resource
import subprocess
import sys
import threading
import time

start = time.perf_counter()
process = subprocess.Popen(sys.argv[2:])
stopper = threading.Timer(float(sys.argv[1]), process.kill)
stopper.start()
finished = process.wait() >= 0
seconds = time.perf_counter() - start
stopper.cancel()
print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, finished]), file=sys.stderr)
