"""Runs first in every process that these tests start, and ends it if Python reaches beyond loopback."""

import os
import sys


def guard(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event == "socket.getaddrinfo":
        host = arguments[0]
    else:
        return
    if host not in ("127.0.0.1", "::1", "localhost"):
        print(f"guard: {event} {host!r}", file=sys.stderr, flush=True)
        os._exit(99)


sys.addaudithook(guard)
