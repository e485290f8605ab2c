"""Ctrl-C ends the program with status 130, whatever it is doing: `answer_interrupts`.

KeyboardInterrupt alone is not enough. Compiled code does not notice it until it returns, and then
may turn it into a SystemError; and the compiler's callbacks print it and carry on.
"""

import atexit
import os
import signal
import socket
import sys
import threading
import time

from phonolearn.cli.console import discard

_STATUS = 130
_TIDYING_SECONDS = 1.0


def answer_interrupts() -> None:
    """This holds until the process ends, so it is for the command and not for the library."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        return  # A shell's background job is meant to outlive Ctrl-C.
    interrupted = threading.Event()

    def unwind(*_: object) -> None:
        """Let drafts be removed and workers stopped, and hide the errors that this may cause."""
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        interrupted.set()
        discard(sys.stdout)
        discard(sys.stderr)
        sys.unraisablehook = lambda _: leave()
        raise KeyboardInterrupt

    def leave() -> None:
        if interrupted.is_set():
            os._exit(_STATUS)

    # Registered first, it runs last, but before Python frees what other threads are still using.
    atexit.register(leave)
    signal.signal(signal.SIGINT, unwind)
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach())
    threading.Thread(target=_enforce, args=[receiver], daemon=True).start()


def _enforce(signals: socket.socket) -> None:
    """Signals arrive here even while compiled code keeps the main thread."""
    while number := signals.recv(1):
        if number[0] == signal.SIGINT:
            time.sleep(_TIDYING_SECONDS)
            os._exit(_STATUS)
