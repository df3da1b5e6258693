"""The jobs that commands and views call, each on a workspace."""
