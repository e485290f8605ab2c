"""The compiled loops of phonotactic learning."""
