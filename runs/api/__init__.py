from runs.api import log_stream, runs, waking

__all__ = ["log_stream", "runs", "waking"]
