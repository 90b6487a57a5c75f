"""Open a port for a server."""

import errno
import os
import socket

from harken.errors import HarkenError

_BACKLOG = 512


def listen_on(host: str, port: int) -> socket.socket:
    """A listening TCP socket. Port 0 takes any free port."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            cause = "the port is in use; stop the program that has it, or choose another"
        elif error.errno and error.errno > 0 and error.errno != errno.EADDRNOTAVAIL:
            cause = os.strerror(error.errno).lower()
        else:
            cause = "is not an address of this machine"
        raise HarkenError(f"{host}:{port}: {cause}") from error
