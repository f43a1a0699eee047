from runs.api import log_stream, runs, runtimes, waking

__all__ = ["log_stream", "runs", "runtimes", "waking"]
