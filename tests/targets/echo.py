"""echo.py serve [slowly] | ask N: a server that uses send and recv alone, and its client."""
import socket
import sys
import time
from pathlib import Path

REQUEST = bytes(100)


def serve(pause_s):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        Path("port.new").write_text(str(listener.getsockname()[1]))
        Path("port.new").rename("port")
        while True:
            with listener.accept()[0] as connection:
                while connection.recv(len(REQUEST), socket.MSG_WAITALL):
                    if pause_s:
                        time.sleep(pause_s)
                    connection.send(b"!")


def ask(requests):
    first_ns = time.time_ns()
    with (socket.create_connection(("127.0.0.1", int(Path("port").read_text()))) as connection,
          open("requests.csv", "w") as log):
        log.write("start,duration_ns\n")
        for _ in range(requests):
            began_ns = time.time_ns()
            connection.send(REQUEST)
            connection.recv(1)
            log.write(f"{began_ns},{time.time_ns() - began_ns}\n")
    print(f"{requests / (time.time_ns() - first_ns) * 1e9:.1f} a second")


if sys.argv[1] == "serve":
    serve(0.001 * len(sys.argv[2:]))
else:
    ask(int(sys.argv[2]))
