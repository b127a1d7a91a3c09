"""Who may put command steps into a draft. Running one is refused separately, by the pipeline's environment."""

from collections import Counter
from collections.abc import Iterator

from django.contrib.auth import get_user_model

from transformers.document import Document, Settings, to_json
from transformers.messages import _

PERMISSION = "pipelines.use_commands"
REFUSAL = _(
    "Command steps and bundles run programs on the server, so adding or changing them needs the permission "
    "“Can use command steps”. An administrator can grant it."
)


def may_use_commands(user_id: int | None) -> bool:
    """Asks the database each time, so that a permission taken away is gone at once."""
    user = get_user_model().objects.filter(pk=user_id).first() if user_id else None
    return user is not None and user.has_perm(PERMISSION)


def may_change(user_id: int | None, before: Document, after: Document) -> bool:
    """Without the permission, a command step can only be left as it is, moved, disabled or removed."""

    def counted(document: Document, *, only_enabled: bool) -> Counter[str]:
        steps = (step for step in _commands(document) if not only_enabled or step.get("enabled") is not False)
        return Counter(to_json(sorted((step | {"enabled": True}).items())) for step in steps)

    gains = (counted(after, only_enabled=each) - counted(before, only_enabled=each) for each in (False, True))
    return not any(gains) or may_use_commands(user_id)


def _commands(document: Document) -> Iterator[Settings]:
    for table in document.get("tables", []):
        yield from (step for step in table.get("steps", []) if step.get("type") == "command")
