"""The pages that the kit serves."""
