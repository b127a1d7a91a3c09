from django import template

from pipelines.console.front import health

register = template.Library()
register.simple_tag(health)
