"""The `paperclip` command: Django's management commands, with a data folder made ready."""

import gc
import os
import sys


def main() -> None:
    if sys.platform == "win32":
        sys.exit("Paperclip runs on Linux and macOS. On Windows, run it inside WSL.")

    gc.set_threshold(20_000)  # the default collects hundreds of times while the code loads

    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line
    from django.db import OperationalError

    from paperclip_site import home

    os.environ["DJANGO_SETTINGS_MODULE"] = "paperclip_site.settings"
    arguments = sys.argv[1:]
    if arguments and not arguments[0].startswith("-"):
        arguments[0] = arguments[0].replace("-", "_")
    try:
        home.prepare()
        from paperclip_site import settings  # noqa: F401  Django would hide a mistake in these

        execute_from_command_line(["paperclip", *arguments])
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except OperationalError as error:
        cause = str(error).splitlines()[0]
        sys.exit(f"The database cannot be used ({cause}): check DATABASE_URL and the disk.")
