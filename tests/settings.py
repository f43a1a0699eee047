import atexit
import os
import shutil
import tempfile

# Tests never see the developer's own data or settings. TEST_DATABASE_URL chooses PostgreSQL.
for _name in [name for name in os.environ if name.startswith("PAPERCLIP_")]:
    del os.environ[_name]
os.environ["PAPERCLIP_HOME"] = tempfile.mkdtemp(prefix="paperclip-tests-")
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
atexit.register(shutil.rmtree, os.environ["PAPERCLIP_HOME"], ignore_errors=True)

from paperclip_site import home  # noqa: E402

home.prepare()

from paperclip_site.settings import *  # noqa: E402, F403
from paperclip_site.settings import DATABASES, HOME  # noqa: E402

_is_sqlite = "sqlite" in DATABASES["default"]["ENGINE"]
DATABASES["default"]["TEST"] = {
    "NAME": str(HOME / "test.sqlite3") if _is_sqlite else f"test_paperclip_{os.getpid()}"
}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
