from django.contrib.admin import apps


class AdminConfig(apps.AdminConfig):
    default_site = "paperclip_site.admin_site.PaperclipSite"
