# The settings of `docker compose up`; see docs/settings.md. Most edits need no restart.
