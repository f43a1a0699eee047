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
            reactor.adoptStreamPort(listener.fileno(), listener.family, self.http_factory)

    SharedSocketServer().run()
    os._exit(0)
