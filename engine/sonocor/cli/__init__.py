"""The `sonocor` command. Modules here import the engine inside their functions, to start fast."""
