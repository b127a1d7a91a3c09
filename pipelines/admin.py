from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from .console import automation, contents, people, running  # noqa: F401 (they register their models)

admin.site.site_header = admin.site.site_title = _("Stockpot administration")
admin.site.index_title = _("Overview")
admin.site.index_template = "admin/front.html"
