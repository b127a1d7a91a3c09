from django.db import models
from django.utils.translation import pgettext_lazy


class Right(models.IntegerChoices):
    """Each includes those before it. To run a connection is to use it. Only the owner shares and deletes."""

    VIEW = 1, pgettext_lazy("right", "View")
    RUN = 2, pgettext_lazy("right", "Run")
    EDIT = 3, pgettext_lazy("right", "Edit")
    OWN = 4, pgettext_lazy("right", "Owner")
