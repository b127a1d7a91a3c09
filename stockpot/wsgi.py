import gc

from django.core.signals import request_finished
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

from . import celery  # tasks are sent through this app

application = get_wsgi_application()
request_finished.connect(celery.prepare_next_work)
reverse("home")  # imports every view now, so that the first visitor does not wait for it
gc.freeze()  # what is loaded stays, and need not be looked through during requests or at the end
