"""How people sign in."""

from typing import Any

from django.core.exceptions import ImproperlyConfigured

from paperclip_site.variables import items, text

AUTH_USER_MODEL = "org.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
PASSWORD_RESET_TIMEOUT = 3600

# By name alone: agents and every person behind a proxy share one address. A sign-in link from
# the command line still works while a name is locked.
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_FAILURE_LIMIT = 8
AXES_COOLOFF_TIME = 0.25
AXES_RESET_ON_SUCCESS = True
AXES_ENABLE_ADMIN = False
AXES_DISABLE_ACCESS_LOG = True

ACCOUNT_ADAPTER = "paperclip_site.accounts.adapters.AccountAdapter"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_UNIQUE_EMAIL = False
SOCIALACCOUNT_ADAPTER = "paperclip_site.accounts.adapters.SingleSignOnAdapter"
SOCIALACCOUNT_LOGIN_ON_GET = True


def _role_rule(rule: str) -> tuple[str, str, str]:
    group, _, target = rule.rpartition("=")
    prefix, _, role = target.strip().rpartition(":")
    if not group or role not in ("owner", "manager", "reviewer", "viewer"):
        raise ImproperlyConfigured(
            f"PAPERCLIP_OIDC_ROLES has {rule!r}: write GROUP=ROLE or GROUP=PREFIX:ROLE, "
            "where the role is owner, manager, reviewer or viewer."
        )
    return group.strip(), prefix.upper(), role


OIDC_ISSUER = text("PAPERCLIP_OIDC_ISSUER")
OIDC_ROLES = [_role_rule(rule) for rule in items("PAPERCLIP_OIDC_ROLES")]
OIDC_GROUPS_CLAIM = text("PAPERCLIP_OIDC_GROUPS_CLAIM", "groups")
SOCIALACCOUNT_PROVIDERS: dict[str, Any] = {
    "openid_connect": {
        "APPS": [
            {
                "provider_id": "sso",
                "name": "Single sign-on",
                "client_id": text("PAPERCLIP_OIDC_CLIENT_ID"),
                "secret": text("PAPERCLIP_OIDC_CLIENT_SECRET"),
                "settings": {
                    "server_url": OIDC_ISSUER,
                    "oauth_pkce_enabled": True,
                    "scope": ["openid", "profile", "email", *items("PAPERCLIP_OIDC_SCOPES")],
                },
            }
        ]
    }
}
