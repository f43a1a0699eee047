import os
import socket


def run_web(listener: socket.socket) -> None:
    """One daphne process, taking connections from a socket that it may share with others."""
    # Importing daphne makes an event loop, which must not happen before the fork.
    from daphne.server import Server
    from twisted.internet import reactor

    from paperclip_site.asgi import application

    class SharedSocketServer(Server):
        def __init__(self) -> None:
            super().__init__(application, ["shared socket"], server_name="paperclip")
            self.endpoints: list[str] = []  # daphne's `fd:` endpoint knows only IPv4
            self.ready_callable = self._adopt

        def _adopt(self) -> None:
            port = reactor.adoptStreamPort(listener.fileno(), listener.family, self.http_factory)
            accept = port.doRead

            def accept_one() -> None:
                """Twisted would take all that wait, and leave the other processes idle."""
                port.numberAccepts = 1
                accept()

            port.doRead = accept_one

    SharedSocketServer().run()
    os._exit(0)
