"""What an editor asks of a plan: previews, profiles, renames and filters built by choice."""
