from runs.api import runs, waking

__all__ = ["runs", "waking"]
