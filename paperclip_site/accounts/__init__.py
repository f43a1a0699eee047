"""Password reset and single sign-on, through django-allauth. There is no open sign-up."""
