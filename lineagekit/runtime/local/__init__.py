"""Computing a project's steps on this machine, for `check --run` and `verify`."""
