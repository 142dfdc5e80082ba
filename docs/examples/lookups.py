"""Random lookups in a dictionary, with progress points: lookups.py [SECONDS]"""
import mmap
import os
import random
import sys
import time

counts = memoryview(bytearray(256)).cast("Q")  # a stand-in for when nobody measures
if "PIRATE_PROGRESS" in os.environ:
    with open(os.environ["PIRATE_PROGRESS"], "r+b") as file:
        counts = memoryview(mmap.mmap(file.fileno(), 0)).cast("Q")

keys = [str(number) for number in range(50_000)]
table = dict.fromkeys(keys, 0)
end = time.monotonic() + float(sys.argv[1] if len(sys.argv) > 1 else 10)
while time.monotonic() < end:
    for key in random.choices(keys, k=100):
        table[key] ^= 1
    counts[16] += 1  # one unit of work: the unnamed counter is at byte 128
