from runs.api import context, log_stream, runs, runtimes, waking

__all__ = ["context", "log_stream", "runs", "runtimes", "waking"]
